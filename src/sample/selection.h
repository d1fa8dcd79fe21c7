/* Which processes a sampler takes in, beyond those that the target lists. */
#pragma once

#include "count/target.h"
#include "sample/options.h"

/* All zeros: just the target. */
struct user_selection {
	bool by_owner; /* the target is whole CPUs, of whose samples only the user's are wanted */
	bool has_user;
	uid_t user;
};

/*
 * As target_resolve. Processes that others start for a user inherit no events, so -u becomes whole
 * CPUs and a selection wherever that is allowed and gives the same numbers.
 */
MUST_CHECK struct tacho_error *selection_resolve(struct machine *machine,
						 const struct target_spec *spec, bool has_command,
						 const struct event_list *events,
						 const struct sampling_options *options,
						 const struct notes *notes, struct target *target,
						 struct user_selection *selection);

/* Appends the running descendants of the processes in `pids`, but not tacho or its own. */
MUST_CHECK struct tacho_error *process_add_descendants(int_vec *pids);
/* Its real user. False if the process has gone. */
bool process_user(pid_t pid, uid_t *user);
