/* Names and counts samples that have no stacks, on a second thread, while the first reads on. */
#pragma once

#include "profile/profile.h"

struct unnamed_leaf {
	struct image *image; /* may be NULL */
	uint64_t position, time, period, weight;
	uint32_t event, frame;
	uint16_t values_size;
	uint8_t cpumode;
};

enum leaf_route { ROUTE_UNKNOWN, ROUTE_TO_STAGE, ROUTE_TO_CALLER };

struct leaf_batch {
	VEC(struct unnamed_leaf) leaves;
	VEC(uint8_t) values; /* each leaf's in turn */
	bool has_new_objects;
	char apart[CACHE_LINE];
};

/* A leaf's latest samples that have the same event and short key, not yet in a bucket. */
struct leaf_run {
	uint32_t event, values; /* packed */
	struct totals totals;
};

/* From start to finish it owns the stream's frames, its unnamed counts and the profile's buckets.
 */
struct leaf_namer {
	struct profile *profile;
	struct relay relay;
	struct leaf_batch for_caller; /* in objects that no other thread may read */
	VEC(enum leaf_route) routes;  /* by image index + 1; at 0, for no image */
	struct leaf_batch batches[2];
	VEC(struct leaf_run) runs; /* by frame */
};

/* False if the profile needs each sample's frames at once. The namer must be all zeros. */
bool leaf_namer_start(struct leaf_namer *namer, struct profile *profile,
		      struct stream_needs *needs);
/* Takes the place of profile_queue. */
MUST_CHECK struct tacho_error *leaf_namer_add(struct leaf_namer *namer,
					      const struct resolved_sample *resolved);

MUST_CHECK struct tacho_error *leaf_namer_finish(struct leaf_namer *namer);
void leaf_namer_free(struct leaf_namer *namer);
