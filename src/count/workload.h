/* The command that is measured: forked, held until its events are open, then released. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>
#include <sys/types.h>

struct workload {
	pid_t pid; /* 0: none */
	const char *name;
	int channel; /* releases the child, and brings back why exec failed */
	bool ended;
	int wait_status;
	struct rusage usage;
};

#define WORKLOAD_NONE ((struct workload){.channel = -1})

struct workload_options {
	bool stdout_to_stderr;                 /* for when standard output carries a recording */
	const char *const *settings;           /* NAME=VALUE, and then NULL; may be NULL */
	const struct rlimit *descriptor_limit; /* NULL: inherited */
};

/* Fails, naming it, if the command does not exist or cannot be run. `options` may be NULL. */
MUST_CHECK struct tacho_error *workload_prepare(char *const *argv,
						const struct workload_options *options,
						struct workload *workload);
/* Returns once the command has been executed, or with the reason why it was not. */
MUST_CHECK struct tacho_error *workload_release(struct workload *workload);

/* Whether it has ended, without waiting. */
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
/* Sends the signal (0: none) and waits for the end; after two seconds it sends SIGKILL. */
void workload_stop(struct workload *workload, int signal_number);
/* As a shell gives it: the exit code, or 128 plus the signal. */
int workload_exit_status(const struct workload *workload);
/* 127 or 126, as a shell gives it, for an error from workload_prepare or workload_release. */
int workload_failure_status(const struct tacho_error *error);

/* Ends a child that is still held or running. */
void workload_close(struct workload *workload);
