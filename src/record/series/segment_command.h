/* Runs the user's command for each finished file, one at a time, and never waits for it. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

/* Set the first two, and zero the rest. */
struct segment_command {
	const char *text; /* for the shell; NULL: there is none */
	const struct notes *notes;
	VEC(char *) waiting; /* paths; the first is that of the command which runs, if one does */
	pid_t running;
};

MUST_CHECK struct tacho_error *segment_command_add(struct segment_command *command,
						   const char *path);
/* Starts the next one if the last has ended. With `waits`, it goes on until all have. */
MUST_CHECK struct tacho_error *segment_command_step(struct segment_command *command, bool waits);
/* Leaves one that runs to itself. */
void segment_command_free(struct segment_command *command);
