/* The kernel's tracepoints. */
#pragma once

#include "machine/machine.h"

struct tracepoint {
	const char *system, *name; /* last as long as the machine */
};

typedef VEC(struct tracepoint) tracepoint_vec;

/* Where tracefs is, as in "/sys/kernel/tracing". Mounts it if need be and if that is allowed. */
MUST_CHECK struct tacho_error *machine_tracefs(struct machine *machine, const char **path);

/* Appends those that match both globs, sorted. */
MUST_CHECK struct tacho_error *tracepoints_match(struct machine *machine, const char *system,
						 const char *name, tracepoint_vec *found);
/* The same without the machine, for another thread. The names last as long as the arena. */
MUST_CHECK struct tacho_error *tracefs_match(const char *tracefs, struct tracepoint glob,
					     struct arena *arena, tracepoint_vec *found);
MUST_CHECK struct tacho_error *tracepoint_id(struct machine *machine, struct tracepoint tracepoint,
					     uint64_t *id);
