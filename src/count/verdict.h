/* Names the bottleneck in a top-down tree. */
#pragma once

#include "count/results.h"

/* One core type's tree in one bucket. */
struct topdown_tree {
	const struct results *results;
	size_t bucket;
	const struct metric_column *sample; /* any of its columns */
	const enum workload_kind *workload; /* judge by its usual ranges; NULL: by thresholds */
};

/* The first column from `first` on that is a child of `parent`, or of the top for NULL. */
size_t topdown_next_child(const struct topdown_tree *tree, const struct metric_column *parent,
			  size_t first);
/* NULL if the metric is judged by its threshold. */
const struct usual_range *topdown_range(const struct topdown_tree *tree, size_t column);
bool topdown_is_over(const struct topdown_tree *tree, size_t column);

#define NO_COLUMN SIZE_MAX

/* The largest loss that is over its limit, or else the largest. */
size_t topdown_worst_child(const struct topdown_tree *tree, const struct metric_column *parent);

struct verdict {
	size_t top, deepest; /* the largest loss that is over its limit, and the same below it */
	size_t largest_loss;
	double unaccounted; /* the percent without a value, if a larger loss could hide in it */
	bool incomplete;    /* a share of the top level has no value */
	bool doubtful;      /* or one, or one on the way down, is outside 0% to 100% */
	bool judged;        /* or one has a threshold or a range */
};

struct verdict topdown_verdict(const struct topdown_tree *tree);

/* Whether two columns are of the same core type and cgroup. */
static inline bool columns_are_neighbours(const struct metric_column *a,
					  const struct metric_column *b)
{
	return a->shift == b->shift && a->instance->node->core == b->instance->node->core;
}
