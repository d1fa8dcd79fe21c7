/* The life of a measurement, whatever is measured: its command, signals, -D and --control. */
#pragma once

#include <poll.h>

#include "count/control.h"
#include "count/target.h"
#include "count/workload.h"

enum { MEASUREMENT_FDS = 2 };

/* The program handles signals, and the library asks it. */
struct stop_source {
	struct tacho_error *(*watch)(int *fd); /* a descriptor that each signal makes readable */
	int (*check)(void);       /* empties it; the first signal that asked to stop, or 0 */
	bool (*was_shared)(void); /* the command has had that signal too */
};

struct measurement_options {
	char *const *command;        /* ends with NULL, and may have no words */
	const char *delay, *control; /* as typed, or NULL */
	const char *const *settings; /* for the command's environment; may be NULL */
	bool stdout_to_stderr;
	const struct stop_source *stop;
	int *exit_status; /* gets the command's, as a shell gives it, unless that is 0 */
};

struct measurement {
	struct measurement_options options;
	struct target *target;
	struct workload workload;
	struct control control;
	int signal_fd;
	struct rlimit descriptor_limit; /* as it was, for the command */
	bool delayed;                   /* the events start disabled */
	u64_vec toggles;                /* when -D enables and disables them, in turn */
	size_t next_toggle;
	uint64_t start;
};

#define MEASUREMENT_NONE \
	((struct measurement){.workload = WORKLOAD_NONE, .control = CONTROL_CLOSED})

MUST_CHECK struct tacho_error *measurement_open(const struct measurement_options *options,
						struct target *target,
						struct measurement *measurement);
void measurement_close(struct measurement *measurement);

/* Forks the command, if there is one, and holds it. It may be run again and again. */
MUST_CHECK struct tacho_error *measurement_prepare(struct measurement *measurement);
MUST_CHECK struct tacho_error *measurement_start(struct measurement *measurement);

/* Fills in what to poll, and returns how long to wait at most for a deadline since the start. */
int measurement_watch(const struct measurement *measurement, struct pollfd fds[MEASUREMENT_FDS],
		      uint64_t deadline);
uint64_t measurement_elapsed(const struct measurement *measurement);
/* The next thing to do, from -D or --control. Call measurement_acknowledge once it is done. */
enum control_command measurement_next_command(struct measurement *measurement,
					      const char **argument);
void measurement_acknowledge(struct measurement *measurement, const char *argument);
/* Whether a signal came, or the command or the tasks have ended. */
bool measurement_is_over(struct measurement *measurement);
/* Ends the command if it still runs, and takes its status. */
void measurement_end(struct measurement *measurement);
