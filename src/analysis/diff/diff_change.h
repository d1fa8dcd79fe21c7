/* How much a count changed between two recordings, and how much of that chance could explain. */
#pragma once

#include "profile/weighing.h"

#include <math.h>

/* A recording's samples that are in question, and all of its samples. */
struct portion {
	struct amount part, whole;
};

struct change {
	double value, low, high;
	int direction; /* 1: more, -1: less, 0: the interval allows no change at all */
};

#define FALSE_ALARM_CHANCE 0.05

/* The standard deviations that an error exceeds, to either side, with that chance. */
double normal_deviations(double chance);
/* The same where the deviation is itself estimated, with those degrees of freedom; 0 for none. */
double student_deviations(double chance, size_t freedom);
/* So that all of so many intervals hold together. At 95% each, one in twenty would not. */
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

/* One version's runs. With `wholes`, each part counts as a percentage of its whole. */
struct run_amounts {
	const struct amount *parts, *wholes;
	size_t count;
};

struct amount mean_amount(struct run_amounts runs);

/* The standard deviations that an interval spans of each error. NAN: the error is not known. */
struct margins {
	double sampling, runs;
};

struct growth {
	double before, after;
	struct change change; /* after - before */
};

struct growth growth_between(struct run_amounts older, struct run_amounts newer,
			     struct margins margins);

static inline bool growth_is_unjudged(struct growth growth)
{
	return isnan(growth.change.low);
}
