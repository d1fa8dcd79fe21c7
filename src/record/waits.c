#include "record/waits.h"

#include <string.h>

#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_PERIOD                                                         \
	(FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

/* The sample moves to the end of the wait, where it keeps the recording in order. */
static struct tacho_error *report(const struct waits *waits, struct record *held, uint64_t time)
{
	uint64_t *words = (uint64_t *)(held->header + 1), fields = held->event->attr.sample_type;

	if (time <= held->time)
		return NULL;
	words[__builtin_popcountll(fields & FIELDS_BEFORE_PERIOD)] = time - held->time;
	words[__builtin_popcountll(fields & FIELDS_BEFORE_TIME)] = held->time = time;
	return waits->sink->add(waits->sink->context, held);
}

/* A time of 0 drops the wait. */
static struct tacho_error *end_wait(struct waits *waits, int32_t tid, uint64_t time)
{
	const uint32_t *found = map_find(&waits->place_by_tid, (uint32_t)tid);

	if (!found)
		return NULL;
	struct record *held = &waits->held.items[*found];
	TRY(VEC_PUSH(&waits->free_places, *found));
	map_remove(&waits->place_by_tid, (uint32_t)tid);
	struct tacho_error *error = report(waits, held, time);
	free((void *)TAKE(held->header));
	return error;
}

struct tacho_error *waits_begin(struct waits *waits, int32_t tid, const struct record *sample)
{
	TRY(end_wait(waits, tid, 0));
	if (!waits->free_places.count) {
		TRY(VEC_PUSH(&waits->held, (struct record){0}));
		TRY(VEC_PUSH(&waits->free_places, (uint32_t)waits->held.count - 1));
	}
	uint32_t place = waits->free_places.items[--waits->free_places.count];
	void *copy = malloc(sample->header->size);
	TRY_ALLOC(copy);
	waits->held.items[place] =
		(struct record){.header = memcpy(copy, sample->header, sample->header->size),
				.event = sample->event,
				.time = sample->time};
	return map_put(&waits->place_by_tid, (uint32_t)tid, place);
}

struct tacho_error *waits_follow(struct waits *waits, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct sample id;

	if (header->type == PERF_RECORD_LOST)
		waits_forget(waits);
	if (header->type == PERF_RECORD_LOST || header->type == PERF_RECORD_LOST_SAMPLES ||
	    !record_decode_sample(record, &id))
		return NULL;
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return end_wait(waits, id.tid, record->time);
	/* A thread that was preempted is not blocked. */
	return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? end_wait(waits, id.tid, 0)
								  : NULL;
}

struct tacho_error *waits_report(struct waits *waits, uint64_t time, uint64_t least)
{
	VEC_FOREACH(held, &waits->held)
		if (held->header && held->time + least <= time)
			TRY(report(waits, held, time));
	return NULL;
}

void waits_forget(struct waits *waits)
{
	VEC_FOREACH(held, &waits->held)
		free((void *)held->header);
	VEC_FREE(&waits->held);
	VEC_FREE(&waits->free_places);
	map_free(&waits->place_by_tid);
}
