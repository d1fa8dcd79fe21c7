/* What the kernel has counted: for each event, on each CPU or thread. */
#pragma once

#include "event/event.h"

#include <sys/types.h>

/* A CPU, or else a thread. */
struct count_site {
	int cpu; /* -1 for a thread */
	pid_t tid;
	char comm[16];
};

enum reading_state { READING_ABSENT, READING_UNSUPPORTED, READING_OPEN };

struct reading {
	enum reading_state state;
	uint64_t value;
	uint64_t running; /* nanoseconds on a counter */
	uint64_t enabled; /* those in which it had something to count */
	uint64_t alive;   /* the same, plus those that its thread spent on other core types */
};

struct run_times {
	uint64_t duration, user, system; /* nanoseconds */
};

/* All zeros is empty. */
struct readings {
	VEC(struct count_site) sites;
	VEC(struct reading) cells; /* a row of sites for each event */
	struct run_times times;
};

void readings_free(struct readings *readings);

static inline struct reading *readings_at(const struct readings *readings, size_t event,
					  size_t site)
{
	return &readings->cells.items[event * readings->sites.count + site];
}

/* Sets `change` to what was counted since `before`, which may be empty, and `before` to `now`. */
MUST_CHECK struct tacho_error *readings_advance(const struct event_list *list,
						const struct readings *now, struct readings *before,
						struct readings *change);

/*
 * A thread's event is enabled while the thread runs on any core type, but can count only on its
 * own. Cuts each enabled time down to that, so that scaling makes up for multiplexing alone.
 */
void readings_confine_to_core_types(const struct event_list *list, const pmu_vec *cores,
				    struct readings *readings);
