/* Picks one user's records from those of whole CPUs, which do not say whose they are. */
#pragma once

#include "perfdata/format/record.h"

#include <sys/types.h>

struct owned_process {
	pid_t parent;
	uid_t user;
	bool is_known;
	bool ran_unseen;      /* its last program ended before its user could be read */
	uint64_t valid_until; /* by the records' clock */
};

/* Set the first two, and zero the rest. */
struct owners {
	uid_t user;
	pid_t own_pid;
	VEC(struct owned_process) processes;
	struct map process_by_pid;
	uint64_t unsure_samples; /* left out as root's, of programs that ran unseen */
};

/* Takes every record. Clears *wanted for another user's sample or switch, and for tacho's own. */
MUST_CHECK struct tacho_error *owners_judge(struct owners *owners, const struct record *record,
					    bool *wanted);
void owners_free(struct owners *owners);
