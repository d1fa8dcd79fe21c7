/* Names and counts samples that have no stacks, on a second thread, while the first reads on. */
#pragma once

#include "profile/profile.h"

struct unnamed_leaf {
	struct image *image; /* may be NULL */
	uint64_t position, time, period, weight;
	uint32_t event;
	uint16_t values_size;
	uint8_t cpumode;
};

struct leaf_batch {
	VEC(struct unnamed_leaf) leaves;
	VEC(uint8_t) values; /* each leaf's in turn */
	bool has_new_objects;
};

/* From start to finish it owns the resolver's frames and the profile's buckets. */
struct leaf_namer {
	struct profile *profile;
	struct leaf_batch filling;
	struct leaf_batch for_caller;            /* in objects that no other thread may read */
	VEC(struct leaf_batch *) batch_by_image; /* by index + 1; at 0, for no image */
	char apart[CACHE_LINE];
	struct leaf_batch naming;
	struct trust trust;
	struct worker worker;
};

/* False if the profile needs each sample's frames at once. The namer must be all zeros. */
bool leaf_namer_start(struct leaf_namer *namer, struct profile *profile);
/* Takes the place of profile_queue. */
MUST_CHECK struct tacho_error *leaf_namer_add(struct leaf_namer *namer,
					      const struct resolved_sample *resolved);
/* Does nothing if it has not started. */
MUST_CHECK struct tacho_error *leaf_namer_finish(struct leaf_namer *namer);
void leaf_namer_free(struct leaf_namer *namer);
