#include "cli/commands/catalog/perf_listing.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>

#include <sys/wait.h>

#include "base/file.h"
#include "cli/real_perf.h"

#define LISTING_LIMIT (256 * MIB)

static struct tacho_error *find_perf(struct arena *arena, const char **program)
{
	AUTO_VEC string_vec programs = {0};

	TRY(real_perf_find(arena, &programs));
	if (programs.count) {
		*program = programs.items[0];
		return NULL;
	}
	return error_hint(error_new("there is no perf on the PATH to import from"),
			  "'tacho catalog update' needs no perf");
}

struct tacho_error *real_perf_list(const char *program, char **text)
{
	AUTO(arena_free) struct arena arena = {0};
	posix_spawn_file_actions_t actions;
	int ends[2], status = 0;
	size_t size;
	pid_t pid;

	if (!program)
		TRY(find_perf(&arena, &program));
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno(errno, "cannot run %s", program);
	posix_spawn_file_actions_init(&actions);
	int failure = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (!failure)
		failure = posix_spawn(
			&pid, program, &actions, NULL,
			(char *[]){(char *)program, "list", "--json", "--deprecated", NULL},
			environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	struct tacho_error *error =
		failure ? error_from_errno(failure, "cannot run %s", program)
			: file_read_all(ends[0], "perf's list", LISTING_LIMIT, text, &size);
	close(ends[0]);
	if (!failure)
		waitpid(pid, &status, 0);
	return error || !status ? error
				: error_hint(error_new("'%s list --json' failed", program),
					     "it takes perf 6.2 or later; 'tacho catalog update' "
					     "needs no perf");
}
