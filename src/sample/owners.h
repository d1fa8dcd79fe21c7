/* Picks one user's records from those of whole CPUs, which do not say whose they are. */
#pragma once

#include "perfdata/format/record.h"

#include <sys/types.h>

struct owned_process {
	pid_t parent;
	bool is_known, is_users;
	uint64_t valid_until; /* by the records' clock */
};

/* Set the first two, and zero the rest. */
struct owners {
	uid_t user;
	pid_t own_pid;
	VEC(struct owned_process) processes;
	struct map process_by_pid;
};

/* Takes every record. Clears *wanted for another user's sample or switch, and for tacho's own. */
MUST_CHECK struct tacho_error *owners_judge(struct owners *owners, const struct record *record,
					    bool *wanted);
void owners_free(struct owners *owners);
