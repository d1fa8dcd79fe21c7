/* A wait is one sample at its end, but a picture over time needs it wherever it lasted. */
#include "analysis/timeline/timeline.h"

/* How many pieces the cuts may add. Beyond that, the pieces are longer than a slice. */
#define ADDED_PIECE_LIMIT 2000000

struct tacho_error *timeline_add_wait(struct timeline *timeline,
				      const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	size_t index = timeline->samples.count;

	if (!resolved_is_shown(timeline->stream, resolved))
		return NULL;
	TRY(timeline_add(timeline, resolved));
	timeline->first_time =
		MIN(timeline->first_time, sample->time - MIN(sample->period, sample->time));
	return index < timeline->samples.count ? VEC_PUSH(&timeline->waits, (uint32_t)index) : NULL;
}

struct tacho_error *timeline_spread_waits(struct timeline *timeline)
{
	uint64_t slice = timeline_slice(timeline);
	double pieces = 0;

	VEC_FOREACH(index, &timeline->waits)
		pieces += (double)MIN(timeline->samples.items[*index].period,
				      timeline->samples.items[*index].time) /
			  (double)slice;
	slice *= (uint64_t)(pieces / ADDED_PIECE_LIMIT) + 1;
	VEC_FOREACH(index, &timeline->waits) {
		struct timed_sample *wait = &timeline->samples.items[*index], piece = *wait;
		uint64_t end = wait->time, left = wait->period;

		wait->time = piece.time = end - MIN(left, end);
		wait->period = piece.period =
			MIN(left, slice - (piece.time - timeline->first_time) % slice);
		while ((left -= piece.period)) {
			piece.time += piece.period;
			piece.period = end - piece.time > slice && piece.time < end ? slice : left;
			TRY(VEC_PUSH(&timeline->samples, piece));
		}
	}
	timeline->waits.count = 0;
	return NULL;
}
