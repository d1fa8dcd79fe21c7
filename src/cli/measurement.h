/* The life of a measurement, whatever is measured: its command, signals, -D and --control. */
#pragma once

#include <poll.h>

#include "cli/command.h"
#include "count/control.h"
#include "count/target.h"
#include "count/workload.h"

#define DELAY_HELP                                                                               \
	"start counting after MS; -1 waits for --control, and ranges such as 10-20,30-40 count " \
	"only then"
#define CONTROL_HELP                                                                            \
	"take enable, disable and other commands from a FIFO or a descriptor, and acknowledge " \
	"them on another"
#define CONTROL_ARGUMENT "fifo:CTL[,ACK]|fd:CTL[,ACK]"

enum { MEASUREMENT_FDS = 2 };

struct measurement {
	struct invocation *call;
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

/* `delay` and `control` are the options' values, or NULL. */
MUST_CHECK struct tacho_error *measurement_open(struct invocation *call, struct target *target,
						const char *delay, const char *control,
						struct measurement *measurement);
void measurement_close(struct measurement *measurement);

/* Forks the command in call->argv, if there is one, and holds it. It may be run again and again. */
MUST_CHECK struct tacho_error *measurement_prepare(struct measurement *measurement,
						   bool stdout_to_stderr);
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
