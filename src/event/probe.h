/* Asks the kernel which events can be counted at the same time. */
#pragma once

#include "event/event.h"

enum { GROUP_LIMIT = 32, PROBED_PMU_LIMIT = 16 };

struct pmu_habits {
	const struct pmu *pmu;
	bool validates;  /* it refuses to open a group that cannot run */
	size_t capacity; /* no group with more events can run, top-down events aside */
};

/* Set `reserved`, and zero the rest. */
struct prober {
	unsigned reserved; /* cycle counts that always run on each core, as the NMI watchdog's does
			    */
	struct pmu_habits known[PROBED_PMU_LIMIT];
	size_t known_count;
};

/* Whether the event opens, apart from permissions. */
bool probe_is_supported(const struct event *event);

/* Whether a group of these events, all of one PMU, gets to run. A missing slots leader is added. */
bool probe_fits(struct prober *prober, const struct event *const *events, size_t count);

/* Whether probe_fits can answer for this event's PMU without running the group. */
bool probe_is_cheap(struct prober *prober, const struct event *event);
