/* What to sample so that each function gets a value of some metrics. */
#pragma once

#include "event/event.h"

/* All zeros asks for none. */
struct metric_sampling {
	string_vec metrics; /* each item a comma-separated list of metrics and groups */
	bool topdown;
	int topdown_level; /* 0: two levels, where the catalog has them */
	bool reads_no_group;
	bool is_inherited; /* the events will follow new threads and processes */
};

static inline bool metric_sampling_is_wanted(const struct metric_sampling *request)
{
	return request->metrics.count || request->topdown || request->topdown_level;
}

/*
 * Appends the events, and makes the definitions that bound.h reads, which hold for a recording
 * whose first events are the list's. The caller frees them.
 */
MUST_CHECK struct tacho_error *metric_sampling_plan(struct event_names *names,
						    const struct metric_sampling *request,
						    struct event_list *list, char **definitions);
