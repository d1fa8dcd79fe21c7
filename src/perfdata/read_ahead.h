/*
 * Reads a file's records and puts them in time order on a second thread, a batch at a time. It
 * stops at any record that is not simply timed, since those may change the recording's info.
 */
#pragma once

#include "base/worker.h"
#include "perfdata/input.h"
#include "perfdata/order.h"

typedef VEC(struct record) record_vec;

/* All zeros is an idle one. While it runs, the input and the order are its own. */
struct read_ahead {
	record_vec ready;
	size_t taken;
	bool is_running, holds_record;
	/* As of the ready batch: where the input stood, and whether it had moved. */
	uint64_t offset;
	bool took_records;

	char apart[CACHE_LINE];
	struct batch_job {
		struct input *input;
		const struct recording_info *info;
		struct order *order;
		record_vec records;
		struct record stopped_at; /* its header is NULL at the end of the input */
		bool stopped, took_records;
	} job;
	struct worker worker;
};

/* Valid until the next refill. False once the batch is used up. */
static inline bool read_ahead_next(struct read_ahead *ahead, struct record *record)
{
	enum { DISTANCE = 16 };

	if (ahead->taken == ahead->ready.count)
		return false;
	if (ahead->taken + DISTANCE < ahead->ready.count) {
		const char *later =
			(const char *)ahead->ready.items[ahead->taken + DISTANCE].header;

		prefetch(later);
		prefetch(later + CACHE_LINE);
	}
	*record = ahead->ready.items[ahead->taken++];
	return true;
}

/* Makes the next batch ready, and starts on the one after unless a record stopped it. */
MUST_CHECK struct tacho_error *read_ahead_refill(struct read_ahead *ahead, struct input *input,
						 const struct recording_info *info,
						 struct order *order);
/* The record that stopped it, as input_next gave it. */
bool read_ahead_take_held(struct read_ahead *ahead, struct record *record);
void read_ahead_free(struct read_ahead *ahead);
