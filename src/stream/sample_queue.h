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
/* *sample is valid until the next call, and NULL when none is ready. */
MUST_CHECK struct tacho_error *sample_queue_next(struct sample_queue *queue,
						 const struct sample **sample);
void sample_queue_free(struct sample_queue *queue);
