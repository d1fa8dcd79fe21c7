#include "stream/sample_queue.h"

#include "perfdata/format/cursor.h"

/* A thread that dies in the kernel never delivers its stack, so the oldest stop waiting. */
#define WAITING_LIMIT 1024

static void start_sample(struct sample_queue *queue)
{
	const struct sample_counters *counters = &queue->current.counters;

	queue->parts_left = counters->id_word ? counters->count : 1;
}

static void release(struct sample_queue *queue, uint64_t cookie, const uint64_t *user_chain,
		    size_t length)
{
	queue->releasing = true;
	queue->cookie = cookie;
	queue->user_chain = user_chain;
	queue->user_chain_length = user_chain ? length : 0;
}

OUT_OF_LINE static struct tacho_error *wait_for_stack(struct sample_queue *queue,
						      const struct record *record, uint64_t cookie)
{
	struct waiting_sample waiting = {.record = *record, .cookie = cookie};

	TRY(VEC_RESERVE(&queue->waiting, 1));
	void *copy = malloc(record->header->size);
	TRY_ALLOC(copy);
	waiting.record.header = memcpy(copy, record->header, record->header->size);
	queue->waiting.items[queue->waiting.count++] = waiting;
	if (queue->waiting.count > WAITING_LIMIT)
		release(queue, queue->waiting.items[0].cookie, NULL, 0);
	return NULL;
}

struct tacho_error *sample_queue_add(struct sample_queue *queue, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct sample *sample = &queue->current;

	queue->parts_left = 0;
	if (!header) {
		queue->ended = true;
		release(queue, 0, NULL, 0);
	} else if (header->type == PERF_RECORD_CALLCHAIN_DEFERRED) {
		struct cursor body = record_body(header);
		uint64_t cookie = cursor_u64(&body), length = cursor_u64(&body);

		release(queue, cookie, cursor_take(&body, length, 8), length);
	} else if (header->type == PERF_RECORD_SAMPLE) {
		if (!record_decode_next_sample(record, sample))
			queue->damaged++;
		else if (queue->keeps_records)
			queue->parts_left = 1;
		else if (sample_has_deferred_stack(sample))
			return wait_for_stack(queue, record,
					      sample->callchain[sample->callchain_length - 1]);
		else
			start_sample(queue);
	}
	return NULL;
}

OUT_OF_LINE static struct tacho_error *release_next(struct sample_queue *queue)
{
	if (!(queue->releasing = queue->waiting.count))
		return NULL;
	struct waiting_sample *waiting = queue->waiting.items,
			      *end = waiting + queue->waiting.count;
	struct sample *sample = &queue->current;

	while (waiting < end && !queue->ended && waiting->cookie != queue->cookie)
		waiting++;
	queue->releasing = waiting < end;
	if (!queue->releasing)
		return NULL;
	free(queue->released);
	queue->released = (void *)waiting->record.header;
	record_decode_sample(&waiting->record, sample);
	memmove(waiting, waiting + 1, (size_t)(end - waiting - 1) * sizeof(*waiting));
	queue->waiting.count--;

	queue->joined_chain.count = 0;
	for (size_t i = 0; i < sample->callchain_length; i++)
		TRY(VEC_PUSH(&queue->joined_chain, sample->callchain[i]));
	for (size_t i = 0; i < queue->user_chain_length; i++)
		TRY(VEC_PUSH(&queue->joined_chain, queue->user_chain[i]));
	sample->callchain = queue->joined_chain.items;
	sample->callchain_length = queue->joined_chain.count;
	start_sample(queue);
	return NULL;
}

/* Makes the sample that of one counter, with what it counted since its last reading as the period.
 */
OUT_OF_LINE static struct tacho_error *take_counter(struct sample_queue *queue, size_t index,
						    bool *counted)
{
	struct sample *sample = &queue->current;
	const uint64_t *entry = sample->counters.words + index * sample->counters.stride;
	const struct recorded_event *event =
		recording_info_event(queue->info, entry[sample->counters.id_word]);
	uint32_t counter;

	*counted = false;
	if (!event)
		return NULL;
	/* An inherited counter has a value for each thread. */
	uint64_t key[] = {entry[sample->counters.id_word],
			  event->attr.inherit ? (uint64_t)sample->tid : 0};
	TRY(intern(&queue->counters, key, sizeof(key), &counter));
	TRY(VEC_EXTEND_TO(&queue->last_values, (size_t)counter + 1));
	uint64_t *last = &queue->last_values.items[counter];
	sample->event = event;
	sample->id = key[0];
	sample->period = entry[0] >= *last ? entry[0] - *last : entry[0];
	*last = entry[0];
	*counted = sample->period != 0;
	return NULL;
}

struct tacho_error *sample_queue_next(struct sample_queue *queue, const struct sample **sample)
{
	bool ready = false;

	while (!ready && (queue->parts_left || queue->releasing)) {
		if (!queue->parts_left) {
			TRY(release_next(queue));
		} else if (queue->current.counters.id_word && !queue->keeps_records) {
			TRY(take_counter(queue, queue->current.counters.count - queue->parts_left--,
					 &ready));
		} else {
			queue->parts_left = 0;
			ready = true;
		}
	}
	*sample = ready ? &queue->current : NULL;
	return NULL;
}

void sample_queue_free(struct sample_queue *queue)
{
	VEC_FOREACH(waiting, &queue->waiting)
		free((void *)waiting->record.header);
	VEC_FREE(&queue->waiting);
	VEC_FREE(&queue->last_values);
	VEC_FREE(&queue->joined_chain);
	interner_free(&queue->counters);
	free(queue->released);
}
