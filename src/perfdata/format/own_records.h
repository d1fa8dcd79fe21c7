/*
 * tacho's own records. They have the retired type HEADER_EVENT_TYPE, which perf skips from 80 bytes
 * up, and a tag where that type had an event's id. A new layout gets a new tag.
 */
#pragma once

#include "perfdata/format/format.h"

#define TAG_CHECKPOINT UINT64_C(0x31706b6368636174)   /* "tachckp1" */
#define TAG_STACK_COUNTS UINT64_C(0x316b747368636174) /* "tachstk1" */

#define TAG_WALL_NOTE UINT64_C(0x316c617768636174) /* "tachwal1"; its time follows the tag */
#define TAG_WALL_TIME UINT64_C(0x316d747768636174) /* "tachwtm1" */

struct own_record {
	struct perf_event_header header;
	uint64_t tag;
};

/*
 * Ends the data of a recording that is not finished. A table of feature sections follows it, one
 * for each bit; once more data follows the table, the record's size takes the table in.
 */
struct checkpoint_record {
	struct own_record own;
	uint64_t features[FEATURE_LIMIT / 64];
	uint64_t padding[4];
};

/* Among the first records of a recording that was made with --wall. */
struct wall_time_record {
	struct own_record own;
	uint64_t padding[8];
};

/* Why a stack is not whole. The values are stored. */
enum stack_cause {
	/* Of one that is cut. */
	CAUSE_FRAME_LIMIT,
	CAUSE_SIGNAL_STACK, /* the copy is of a handler's own stack */
	CAUSE_NOT_COPIED,   /* a page of the stack was not in memory */
	/* Of one that is stuck. */
	CAUSE_FIBER,
	CAUSE_ARCHITECTURE,
	CAUSE_GENERATED_CODE,
	/* Too small a copy, or code with neither a table nor a frame pointer. */
	CAUSE_USUAL,
};

/* How the user stacks of --call-graph unwind ended. */
struct stack_counts {
	uint64_t whole, joined, cut, stuck;
	/*
	 * A copy size that would do for the cut ones. STACK_COPY_LIMIT: their depth is unknown.
	 * More: no copy is large enough. 0: the size was not the cause.
	 */
	uint64_t needed_bytes;
	uint32_t by_cause[CAUSE_USUAL]; /* parts of `cut` and `stuck`; 0 in older recordings */
};

/* Covers the samples since the last such record. */
struct stack_counts_record {
	struct own_record own;
	struct stack_counts counts;
};

_Static_assert(sizeof(struct stack_counts_record) == 80, "recordings have this layout");

static inline bool record_has_tag(const struct perf_event_header *header, uint64_t tag, size_t size)
{
	return header->type == RECORD_HEADER_EVENT_TYPE && header->size >= size &&
	       ((const struct own_record *)header)->tag == tag;
}

static inline void stack_counts_add(struct stack_counts *total, const struct stack_counts *part)
{
	total->whole += part->whole;
	total->joined += part->joined;
	total->cut += part->cut;
	total->stuck += part->stuck;
	total->needed_bytes = MAX(total->needed_bytes, part->needed_bytes);
	for (size_t i = 0; i < CAUSE_USUAL; i++)
		total->by_cause[i] += MIN(part->by_cause[i], UINT32_MAX - total->by_cause[i]);
}

/* Adds a record's counts to the total, and ignores any other record. */
static inline void stack_counts_read(struct stack_counts *total,
				     const struct perf_event_header *header)
{
	if (record_has_tag(header, TAG_STACK_COUNTS, sizeof(struct stack_counts_record)))
		stack_counts_add(total, &((const struct stack_counts_record *)header)->counts);
}
