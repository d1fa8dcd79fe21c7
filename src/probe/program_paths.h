/* Which files hold a program's code. Each appends paths that are not in the list yet. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <sys/types.h>

/* Set the arena, and zero the rest. */
struct program_paths {
	struct arena *arena;
	string_vec paths;
};

void program_paths_free(struct program_paths *list);

/* A path, or a name to seek on the PATH. Fails if there is no such file. */
MUST_CHECK struct tacho_error *program_paths_add_named(struct program_paths *list,
						       const char *name);
/*
 * The command, or a script's interpreter, and the libraries that its loader would map. Then the
 * programs that its other words name, since it may only start one of them.
 */
MUST_CHECK struct tacho_error *program_paths_add_command(struct program_paths *list,
							 char *const *command);
/* What it has mapped, by paths that lead there from here. Nothing if it has ended. */
MUST_CHECK struct tacho_error *program_paths_add_process(struct program_paths *list, pid_t pid);
/* What every process has mapped, and the programs on the PATH. */
MUST_CHECK struct tacho_error *program_paths_add_machine(struct program_paths *list);

/* Where an address of this process comes from. */
MUST_CHECK struct tacho_error *own_code_position(struct arena *arena, uint64_t address,
						 const char **path, uint64_t *offset);
