/* The branch records hold only the innermost calls. A thread's previous sample may have the rest.
 */
#pragma once

#include "base/hash.h"
#include "perfdata/format/record.h"

typedef VEC(struct branch) branch_vec;

/* All zeros is one that is off. */
struct branch_stitcher {
	bool is_on;
	uint64_t lengthened;
	VEC(branch_vec) calls; /* each thread's last, innermost first */
	struct map calls_by_thread;
	branch_vec scratch;
};

/* The sample's calls and the older ones, valid until the next. `thread` is its serial. */
MUST_CHECK struct tacho_error *stitch_calls(struct branch_stitcher *stitcher, uint64_t thread,
					    const struct sample *sample, branch_vec *calls);
void branch_stitcher_free(struct branch_stitcher *stitcher);
