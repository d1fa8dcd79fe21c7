/* Time and instructions per cycle of each row, where both events were sampled on a hybrid CPU. */
#pragma once

#include "profile/histogram.h"

/* All zeros is an empty one. Core types are numbered as the members of `instructions`. */
struct efficiency {
	const struct event_view *instructions;
	struct event_view time; /* the cycles */
	struct histogram *by_instructions, *by_time;
};

/* False unless the views have both events, merged over the same core types. */
bool efficiency_find(const struct event_views *views, struct efficiency *efficiency);

/* Makes both histograms afresh. They point into the efficiency, which must not move. */
MUST_CHECK struct tacho_error *efficiency_build(struct efficiency *efficiency,
						struct profile *profile,
						const struct histogram_options *options);
void efficiency_free(struct efficiency *efficiency);

/*
 * Each takes the row_key() of a row of either histogram. Shares are percentages of everything. Time
 * and IPC are for one core type or WHOLE_VIEW, and include callees where the histograms count
 * children.
 */
double efficiency_instructions(const struct efficiency *efficiency, struct interned row,
			       bool with_children);
double efficiency_time(const struct efficiency *efficiency, struct interned row, int core_type);
/* NAN where there are too few samples to tell. */
double efficiency_ipc(const struct efficiency *efficiency, struct interned row, int core_type);

/* The percentage of all sampled time that was spent on a core type. */
double efficiency_core_time(const struct efficiency *efficiency, int core_type);
