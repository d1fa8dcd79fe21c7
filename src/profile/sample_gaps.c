#include "profile/sample_gaps.h"

/* Gaps are binned by their power of two and the three bits after it. */
enum { BIN_BITS = 3, BINS = 64 << BIN_BITS, THREAD_SLOTS = 256 };

struct gap_histogram {
	struct {
		int32_t tid;
		uint64_t time;
	} last[THREAD_SLOTS];
	struct {
		uint64_t count, sum;
	} bins[BINS];
	uint64_t gaps;
};

struct tacho_error *sample_gaps_add(struct sample_gaps *gaps, const struct sample *sample)
{
	if (!gaps->state)
		TRY_ALLOC(gaps->state = calloc(1, sizeof(*gaps->state)));
	struct gap_histogram *state = gaps->state;
	size_t slot = (uint32_t)sample->tid % THREAD_SLOTS;
	uint64_t before = state->last[slot].tid == sample->tid ? state->last[slot].time : 0;

	state->last[slot].tid = sample->tid;
	state->last[slot].time = sample->time;
	if (!before || sample->time <= before)
		return NULL;
	uint64_t gap = sample->time - before;
	int shift = __builtin_clzll(gap);
	size_t bin = (size_t)(63 - shift) << BIN_BITS | (gap << shift << 1) >> (64 - BIN_BITS);
	state->bins[bin].count++;
	state->bins[bin].sum += gap;
	state->gaps++;
	return NULL;
}

double sample_gaps_time(const struct sample_gaps *gaps, const struct recorded_event *event)
{
	const struct gap_histogram *state = gaps->state;
	uint64_t seen = 0;

	if (event->attr.freq && event->attr.sample_freq)
		return (double)NS_PER_SECOND / (double)event->attr.sample_freq;
	for (size_t bin = 0; state && bin < BINS; bin++)
		if ((seen += state->bins[bin].count) * 2 > state->gaps)
			return (double)state->bins[bin].sum / (double)state->bins[bin].count;
	/* Too few samples to tell: about a nanosecond a count. */
	return (double)MAX(event->attr.sample_period, 1);
}

void sample_gaps_free(struct sample_gaps *gaps)
{
	free(TAKE(gaps->state));
}
