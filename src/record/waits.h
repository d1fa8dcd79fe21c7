/* Pairs the sample taken when a thread blocks with the switch that brings it back. */
#pragma once

#include "sample/sink.h"

/* Set the sink, and zero the rest. It gets each sample with the nanoseconds blocked as its period.
 */
struct waits {
	const struct record_sink *sink;
	VEC(struct record) held; /* each owns its bytes; a NULL header is a free place */
	u32_vec free_places;
	struct map place_by_tid;
};

MUST_CHECK struct tacho_error *waits_begin(struct waits *waits, int32_t tid,
					   const struct record *sample);
/* Takes every switch, in time order. */
MUST_CHECK struct tacho_error *waits_follow(struct waits *waits, const struct record *record);
MUST_CHECK struct tacho_error *waits_end_all(struct waits *waits, uint64_t time);
void waits_free(struct waits *waits);
