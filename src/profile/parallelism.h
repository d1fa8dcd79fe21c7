/* How many threads were running at each sample, and so what the sample cost in wall time. */
#pragma once

#include "profile/sort_key.h"
#include "stream/spans/span_reader.h"

/* All zeros is a fresh one. */
struct parallelism {
	struct span_reader reader;
	uint32_t running;
	int_vec wanted; /* the only levels to show; empty: all */

	VEC(bool) is_counted; /* by thread */
	uint64_t counted_until, asleep;
};

extern const struct sort_key parallelism_keys[];

/* `wanted` is a list such as "1,4-8", or NULL. Fails for a recording that lacks the switches. */
MUST_CHECK struct tacho_error *parallelism_start(struct parallelism *parallelism,
						 struct stream *stream, const char *wanted);
/* Takes every event of SPAN_EVENT_KINDS. */
MUST_CHECK struct tacho_error *parallelism_add(struct parallelism *parallelism,
					       const struct stream_event *event);
/* Says how much wall time no sample stands for. */
MUST_CHECK struct tacho_error *parallelism_finish(struct parallelism *parallelism,
						  const struct notes *notes);
void parallelism_free(struct parallelism *parallelism);

static inline uint32_t parallelism_now(const struct parallelism *parallelism)
{
	return MAX(parallelism->running, 1);
}

bool parallelism_is_wanted(const struct parallelism *parallelism);

/* A sample's share of wall time, in a unit so small that a period of 1 divides well. */
static inline uint64_t parallelism_latency(const struct parallelism *parallelism, uint64_t period)
{
	enum { DIVISIBLE = 5040 };

	return period * DIVISIBLE / parallelism_now(parallelism);
}
