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
/* Takes every switch and every loss, in time order. */
MUST_CHECK struct tacho_error *waits_follow(struct waits *waits, const struct record *record);
/* Reports, up to `time`, the open waits that have at least so much to report. They stay open. */
MUST_CHECK struct tacho_error *waits_report(struct waits *waits, uint64_t time, uint64_t least);
/* For when their ends may be missed. It frees all that they hold. */
void waits_forget(struct waits *waits);
