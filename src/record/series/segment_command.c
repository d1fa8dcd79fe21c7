#include "record/series/segment_command.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

static void drop(struct segment_command *command, size_t index)
{
	char **paths = command->waiting.items;

	free(paths[index]);
	memmove(paths + index, paths + index + 1,
		(--command->waiting.count - index) * sizeof(*paths));
}

struct tacho_error *segment_command_add(struct segment_command *command, const char *path)
{
	size_t first = command->running != 0;

	if (!command->text)
		return NULL;
	while (first < command->waiting.count && access(command->waiting.items[first], F_OK) < 0) {
		note(command->notes,
		     "--on-segment missed %s, which was dropped before its turn; keep more, or "
		     "make the command faster",
		     command->waiting.items[first]);
		drop(command, first);
	}
	TRY(VEC_RESERVE(&command->waiting, 1));
	/* So that no command takes it for an option. */
	char *copy = text_format("%s%s", *path == '-' ? "./" : "", path);

	TRY_ALLOC(copy);
	command->waiting.items[command->waiting.count++] = copy;
	return segment_command_step(command, false);
}

/* The path is an argument of the shell, and never a part of its text. */
static struct tacho_error *start(struct segment_command *command)
{
	bool places_path = strstr(command->text, "$1") || strstr(command->text, "${1") ||
			   strstr(command->text, "$@");
	AUTO_FREE char *script =
		text_format("exec </dev/null\n%s%s", command->text, places_path ? "" : " \"$1\"");
	char *words[] = {(char[]){"sh"},
			 (char[]){"-c"},
			 script,
			 (char[]){"sh"},
			 command->waiting.items[0],
			 NULL};

	TRY_ALLOC(script);
	int failure = posix_spawn(&command->running, "/bin/sh", NULL, NULL, words, environ);

	if (failure) {
		note_error(command->notes,
			   error_from_errno(failure, "--on-segment cannot start for %s", words[4]));
		command->running = 0;
		drop(command, 0);
	}
	return NULL;
}

static bool has_ended(struct segment_command *command, bool waits)
{
	int status = 0;
	pid_t reaped = waitpid(command->running, &status, waits ? 0 : WNOHANG);

	if (!reaped || (reaped < 0 && errno == EINTR))
		return false;
	if (status)
		note(command->notes, "--on-segment ended with %s %d for %s",
		     WIFSIGNALED(status) ? "signal" : "status",
		     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
		     command->waiting.items[0]);
	command->running = 0;
	drop(command, 0);
	return true;
}

struct tacho_error *segment_command_step(struct segment_command *command, bool waits)
{
	while (command->waiting.count) {
		if (!command->running)
			TRY(start(command));
		else if (!has_ended(command, waits) && !waits)
			break;
	}
	return NULL;
}

void segment_command_free(struct segment_command *command)
{
	VEC_FOREACH(path, &command->waiting)
		free(*path);
	VEC_FREE(&command->waiting);
}
