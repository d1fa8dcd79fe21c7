/* How much a count changed between two recordings, and how much of that chance could explain. */
#pragma once

#include "profile/weighing.h"

/* A recording's samples that are in question, and all of its samples. */
struct portion {
	struct amount part, whole;
};

struct change {
	double value, low, high;
	int direction; /* 1: more, -1: less, 0: the interval allows no change at all */
};

/*
 * The standard deviations that each of so many intervals must span, so that all of them hold with
 * 95% confidence. At 95% each, one row in twenty would be a false alarm.
 */
double deviations_for_comparisons(size_t count);

/* From 0 to 100. */
double portion_percent(struct portion portion);

/* Of the share, in percentage points. */
struct change change_of_share(struct portion older, struct portion newer, double deviations);
/* newer / older; both must be above zero. */
struct change change_of_ratio(struct amount older, struct amount newer, double deviations);
/* newer * new_factor - older * old_factor. */
struct change change_of_weighted(struct amount older, double old_factor, struct amount newer,
				 double new_factor, double deviations);
