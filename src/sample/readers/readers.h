/*
 * Threads that empty a sampler's rings of samples side by side, each into its outlet's `taken`.
 * Without them, the sampler reads every ring itself.
 */
#pragma once

#include "sample/sampler.h"

/* All zeros is none. */
struct ring_readers {
	VEC(struct ring_reader *) all;
	struct sample_digester digester;
	uint64_t judged_at, cpu_time_then;
	bool fell_behind; /* since then */
};

/* As --threads says, or else for the load that the events are expected to bring. */
MUST_CHECK struct tacho_error *readers_start(struct sampler *sampler);
/* Before the side band is read: no later sample is taken, since its mappings may be unknown. */
void readers_mark_rings(struct sampler *sampler);
MUST_CHECK struct tacho_error *readers_take_samples(struct sampler *sampler);
/* After a pass: adds or ends threads, as the load needs. */
MUST_CHECK struct tacho_error *readers_follow_load(struct sampler *sampler);
void readers_stop(struct sampler *sampler);
