/* The cgroups that limit a process's CPU time, and how long they have held it back. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <sys/types.h>

struct cpu_quota {
	const char *name, *folder;
	uint64_t allowed, period, throttled; /* nanoseconds; the last as of the last reading */
};

/* All zeros is an empty list. */
struct cpu_quotas {
	VEC(struct cpu_quota) list;
	struct arena arena;
};

/* Adds those of the process's cgroup and its ancestors that are not yet listed. */
MUST_CHECK struct tacho_error *cpu_quotas_add(struct cpu_quotas *quotas, pid_t pid);
/* How long it has throttled since the last reading. */
uint64_t cpu_quota_read(struct cpu_quota *quota);
void cpu_quotas_free(struct cpu_quotas *quotas);
