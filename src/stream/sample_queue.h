/*
 * Turns records into the samples that they stand for: one for each counter that a sample read, and
 * those with a deferred user stack once that arrives.
 */
#pragma once

#include "perfdata/format/record.h"

struct waiting_sample {
	struct record record; /* with a copy of the bytes */
	uint64_t cookie;
};

/* Set `info`, and zero the rest. */
struct sample_queue {
	const struct recording_info *info;
	bool keeps_records; /* each is one sample, at once */
	uint64_t damaged;
	struct sample current;
	size_t parts_left;
	struct interner counters; /* each id and thread that was read */
	u64_vec last_values;
	VEC(struct waiting_sample) waiting;
	bool releasing, ended;
	uint64_t cookie; /* of those being released */
	const uint64_t *user_chain;
	size_t user_chain_length;
	u64_vec joined_chain;
	void *released;
};

/* The record must stay valid until its samples are taken. One with no header ends the queue. */
MUST_CHECK struct tacho_error *sample_queue_add(struct sample_queue *queue,
						const struct record *record);
static inline bool sample_queue_is_empty(const struct sample_queue *queue)
{
	return !queue->parts_left && !queue->releasing;
}

static inline bool sample_has_deferred_stack(const struct sample *sample)
{
	return sample->callchain_length > 1 &&
	       sample->callchain[sample->callchain_length - 2] == PERF_CONTEXT_USER_DEFERRED;
}

/* The short way for an empty queue: true if the record is just one sample, which is now current. */
static inline bool sample_queue_pass(struct sample_queue *queue, const struct record *record)
{
	return record->header && record->header->type == PERF_RECORD_SAMPLE &&
	       !(record->event && record->event->attr.sample_type & PERF_SAMPLE_READ) &&
	       record_decode_next_sample(record, &queue->current) &&
	       !sample_has_deferred_stack(&queue->current);
}

/* *sample is valid until the next call, and NULL when none is ready. */
MUST_CHECK struct tacho_error *sample_queue_next(struct sample_queue *queue,
						 const struct sample **sample);
void sample_queue_free(struct sample_queue *queue);
