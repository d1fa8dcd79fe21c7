/* The kernel's tracepoints. */
#pragma once

#include "machine/machine.h"

struct tracepoint {
	const char *system, *name; /* last as long as the machine */
	const char *alias;         /* the event's name, if that is not "system:name" */
};

typedef VEC(struct tracepoint) tracepoint_vec;

/* Makes tracepoints for names that match none, and removes them with the machine. */
struct tracepoint_maker {
	struct tacho_error *(*make)(struct tracepoint_maker *maker, struct tracepoint glob,
				    tracepoint_vec *found);
	void (*destroy)(struct tracepoint_maker *maker);
};

/* The machine takes the maker over. It can have only one. */
void machine_set_tracepoint_maker(struct machine *machine, struct tracepoint_maker *maker);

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
