/*
 * Takes a file's records a batch at a time, and spreads over the CPUs what their samples will need:
 * walks of their copies of stacks, and then symbols and debug information. It works on the mappings
 * as they are before the batch, so a process that changes within it is left to the stream.
 */
#pragma once

#include "stream/ahead/preload.h"
#include "unwind/unwind_crew.h"

struct stream;

struct record_batch {
	VEC(struct foreseen_record) records;
	struct map changed;        /* processes, as keys */
	size_t settled, unsettled; /* samples */
	bool has_copies, is_closed;
	bool ends_with_loan; /* its last record lasts only until the reader gives another */
};

/* All zeros is an idle one. */
struct look_ahead {
	size_t cpus; /* 0: it is not used */
	/* The second is read while the first is taken, so that the reader's thread never waits. */
	struct record_batch current, next;
	size_t taken;
	VEC(struct lookout *) lookouts;
	size_t turns;
	struct unwind_crew crew;
	uint64_t skips, last_skips; /* records to pass over before the next batch */
};

/* Once the stream has started. */
void look_ahead_start(struct stream *stream);
/* Sets the stream's record, and what its builder may know of that record's stack. */
MUST_CHECK struct tacho_error *look_ahead_next(struct stream *stream);
void look_ahead_free(struct look_ahead *ahead);
