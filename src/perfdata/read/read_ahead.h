/* Reads a file's next rounds on a second thread, while the caller takes the records of the last. */
#pragma once

#include "base/relay.h"
#include "perfdata/read/input.h"
#include "perfdata/read/order.h"

struct round_end {
	uint64_t latest_time, offset;
};

typedef VEC(struct round_end) round_end_vec;

/* All zeros is an idle one. */
struct read_ahead {
	bool is_active;
	uint64_t offset; /* of the last round's end that was returned */
	round_end_vec rounds;
	size_t rounds_taken;
	bool is_reading;
	struct relay relay;
	/* The rest is the stage's while it reads. */
	struct input *input;
	const struct recording_info *info;
	struct order *order;
	uint64_t latest_before;
	round_end_vec new_rounds;
	bool has_stopped;
	struct record stopped_at;
};

/* Without sample_id_all only samples have times, and the file's order is all there is. */
static inline bool can_be_ordered(const struct record *identified)
{
	return identified->time && identified->event->attr.sample_id_all;
}

/* For the record that the input has just given. It may take later ones too. */
static inline struct tacho_error *add_to_order(struct order *order, struct input *input,
					       const struct record *record)
{
	struct byte_queue *queue = &input->plain;
	size_t size = record->header->size;

	/* One that was unpacked, swapped or set aside is not as the file has it. */
	if (!input->seekable || (const char *)record->header + size != queue->bytes + queue->start)
		return order_add(order, record);
	TRY(order_add_from_file(order, record, input->fd,
				input->offset - (queue->end - queue->start) - size));
	queue->start += order_skim(order, record, queue->bytes + queue->end);
	input->record_offset = input->offset - (queue->end - queue->start);
	return NULL;
}

/* While it is active, the caller must not use the input, change the events or add to `order`. */
MUST_CHECK struct tacho_error *read_ahead_begin(struct read_ahead *ahead, struct input *input,
						const struct recording_info *info,
						struct order *order);
/*
 * Fills `order`, ends a round of it and returns that round's mark. At a record that needs more than
 * a place in the order, it stops being active and returns that one as input_next does.
 */
MUST_CHECK struct tacho_error *read_ahead_next(struct read_ahead *ahead, struct order *order,
					       struct record *record);
void read_ahead_free(struct read_ahead *ahead);
