/* Numbers, such as latencies, kept so that their sum, extremes and quantiles are exact. */
#pragma once

#include "base/vec.h"

/* All zeros is an empty one. */
struct distribution {
	uint64_t count, sum, most;
	u64_vec small; /* how often each small value came, once there are many */
	u64_vec others;
	bool is_sorted;
};

MUST_CHECK struct tacho_error *distribution_add(struct distribution *distribution, uint64_t value);
/* By nearest rank; 0 for an empty one. */
uint64_t distribution_percentile(struct distribution *distribution, unsigned percent);
void distribution_free(struct distribution *distribution);
