/* Unwinders that work side by side on one process table, while that stands still. */
#pragma once

#include "unwind/unwind.h"

struct crew_member {
	struct unwinder *unwinder;
	struct unwound_stack stack;
};

/* All zeros is an empty one. It must not move once it has members. */
struct unwind_crew {
	VEC(struct crew_member *) members;
	pthread_mutex_t lock;
};

/* Adds members until it has so many. `arch` is as in struct unwinder_options. */
MUST_CHECK struct tacho_error *unwind_crew_grow(struct unwind_crew *crew,
						struct process_table *table, const char *arch,
						size_t count);
void unwind_crew_free(struct unwind_crew *crew);
