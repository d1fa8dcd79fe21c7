/* The count, the total and the extremes of some intervals of time. */
#pragma once

#include "base/common.h"

#define UNKNOWN_TIME UINT64_MAX

/* All zeros is an empty one. */
struct interval_sum {
	uint64_t count, total, shortest, longest;
	uint64_t longest_start, longest_end;
};

static inline void interval_sum_merge(struct interval_sum *sum, const struct interval_sum *part)
{
	if (!part->count)
		return;
	sum->shortest = sum->count ? MIN(sum->shortest, part->shortest) : part->shortest;
	if (!sum->count || part->longest > sum->longest) {
		sum->longest = part->longest;
		sum->longest_start = part->longest_start;
		sum->longest_end = part->longest_end;
	}
	sum->count += part->count;
	sum->total += part->total;
}

/* The length is less than end - start where a filter has clipped the interval. */
static inline void interval_sum_add(struct interval_sum *sum, uint64_t start, uint64_t end,
				    uint64_t length)
{
	interval_sum_merge(sum, &(struct interval_sum){.count = 1,
						       .total = length,
						       .shortest = length,
						       .longest = length,
						       .longest_start = start,
						       .longest_end = end});
}

static inline uint64_t interval_sum_mean(const struct interval_sum *sum)
{
	return sum->count ? sum->total / sum->count : 0;
}

/* For a figure that means nothing in an empty sum. */
static inline uint64_t unknown_if_empty(const struct interval_sum *sum, uint64_t figure)
{
	return sum->count ? figure : UNKNOWN_TIME;
}
