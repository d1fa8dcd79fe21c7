#include "catalog/import/tool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/import/steps.h"

enum { LOOK_INTERVAL_MS = 5 };

void tool_result_free(struct tool_result *result)
{
	free(TAKE(result->output));
	free(TAKE(result->complaint));
}

/* Messages are read in English, and git must not take the repository of a hook that runs us. */
static struct tacho_error *make_environment(string_vec *variables)
{
	static const char *const dropped[] = {
		"LC_ALL=", "GIT_TERMINAL_PROMPT=", "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE="};

	for (char **variable = environ; *variable; variable++) {
		bool keeps = true;

		for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
			keeps = keeps && !text_starts_with(*variable, dropped[i]);
		if (keeps)
			TRY(VEC_PUSH(variables, *variable));
	}
	TRY(VEC_PUSH(variables, "LC_ALL=C.UTF-8"));
	TRY(VEC_PUSH(variables, "GIT_TERMINAL_PROMPT=0"));
	return VEC_PUSH(variables, NULL);
}

static struct tacho_error *start(const struct tool_call *call, int output, int errors, pid_t *pid)
{
	AUTO_VEC string_vec variables = {0};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	TRY(make_environment(&variables));
	/* The threads of parallel_for block every signal, and a child would inherit that. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	bool lacks_memory =
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
		posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) ||
		(call->folder && posix_spawn_file_actions_addchdir_np(&actions, call->folder));
	int failure = lacks_memory ? ENOMEM
				   : posix_spawnp(pid, call->words[0], &actions, &attributes,
						  (char **)call->words, (char **)variables.items);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (failure == ENOENT)
		return error_new("%s is not installed", call->words[0]);
	return failure ? error_from_errno(failure, "cannot run %s", call->words[0]) : NULL;
}

static double latest_fraction(const struct tool_call *call, int errors)
{
	char tail[512] = "", *end;
	double fraction = call->fraction;
	struct stat status;

	if (!call->percent_after || fstat(errors, &status) < 0 ||
	    pread(errors, tail, sizeof(tail) - 1,
		  MAX(status.st_size - (off_t)sizeof(tail) + 1, 0)) < 0)
		return fraction;
	for (char *mark = tail; (mark = strstr(mark, call->percent_after)); mark = end)
		fraction = scan_double(mark + strlen(call->percent_after), &end) / 100;
	return fraction;
}

static struct tacho_error *await(const struct import *import, const struct tool_call *call,
				 pid_t pid, int errors, int *status)
{
	for (;;) {
		pid_t ended = waitpid(pid, status, WNOHANG);

		if (ended < 0)
			return error_from_errno(errno, "cannot wait for %s", call->words[0]);
		struct tacho_error *stop =
			import_report(import, call->stage, latest_fraction(call, errors));

		if (stop && !ended) {
			kill(pid, SIGTERM);
			waitpid(pid, status, 0);
		}
		if (stop || ended)
			return stop;
		poll(NULL, 0, LOOK_INTERVAL_MS);
	}
}

static struct tacho_error *read_back(int fd, char **text)
{
	size_t size;

	lseek(fd, 0, SEEK_SET);
	return file_read_all(fd, "a program's output", TOOL_OUTPUT_LIMIT, text, &size);
}

/* apt and git give the cause first, and Python gives it last. */
static const char *find_complaint(char *text)
{
	static const char *const marks[] = {"E: ", "W: Failed", "W: GPG", "fatal: "};
	const char *last = "";

	for (char *line; (line = text_next_line(&text));) {
		for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
			if (text_starts_with(line, marks[i]))
				return strchr(line, ' ') + 1;
		last = *line ? line : last;
	}
	return last;
}

struct tacho_error *tool_run(const struct import *import, const struct tool_call *call,
			     struct tool_result *result)
{
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
	AUTO_FREE char *messages = NULL;
	int status = 0;
	pid_t pid = 0;

	if (output < 0 || errors < 0)
		return error_from_errno(errno, "cannot run %s", call->words[0]);
	TRY(start(call, output, errors, &pid));
	TRY(await(import, call, pid, errors, &status));
	TRY(read_back(errors, &messages));
	const char *complaint = find_complaint(messages);

	if (result) {
		tool_result_free(result);
		TRY(read_back(output, &result->output));
		TRY_ALLOC(result->complaint = strdup(complaint));
	}
	if (!status)
		return NULL;
	return error_new("%s failed%s%s", call->name ? call->name : call->words[0],
			 *complaint ? ": " : "", complaint);
}
