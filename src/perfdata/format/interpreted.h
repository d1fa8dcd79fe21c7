/*
 * An interpreter's frames in a recording. They follow a sample's last field, where other readers
 * do not look, so they go wherever the sample goes. Records of tacho's own name their functions.
 */
#pragma once

#include "perfdata/format/own_records.h"

#include <string.h>

#define TAG_INTERPRETED_STACK UINT64_C(0x3174736968636174)    /* "tachist1" */
#define TAG_INTERPRETED_FUNCTION UINT64_C(0x316e666968636174) /* "tachifn1" */
#define TAG_INTERPRETER_STATUS UINT64_C(0x3173736968636174)   /* "tachiss1" */

enum { OWN_RECORD_LEAST = 80 };

struct interpreted_frame {
	uint32_t function;
	uint32_t line : 31;    /* 0: unknown */
	uint32_t is_entry : 1; /* the outermost of those that one native frame runs */
};

/* Ends the record. The frames lie before it, innermost first. */
struct interpreted_stack {
	uint32_t count;
	uint32_t is_cut; /* there were more */
	uint64_t tag;
};

/* Comes before the first sample with the function. Each file numbers them 0, 1, 2... */
struct interpreted_function_record {
	struct own_record own;
	uint32_t function, first_line;
	char texts[]; /* the name, and then the source file */
};

/* An interpreter was seen. The text says why its frames are missing, or is empty. */
struct interpreter_status_record {
	struct own_record own;
	char text[];
};

/* NULL if the sample has none. */
static inline const struct interpreted_stack *
interpreted_stack_of(const struct perf_event_header *sample)
{
	if (sample->size < sizeof(*sample) + sizeof(struct interpreted_stack) || sample->size % 8)
		return NULL;
	const struct interpreted_stack *stack =
		(const struct interpreted_stack *)((const char *)sample + sample->size) - 1;

	return stack->tag == TAG_INTERPRETED_STACK &&
			       stack->count <= (sample->size - sizeof(*sample) - sizeof(*stack)) /
						       sizeof(struct interpreted_frame)
		       ? stack
		       : NULL;
}

static inline const struct interpreted_frame *
interpreted_frames(const struct interpreted_stack *stack)
{
	return (const struct interpreted_frame *)stack - stack->count;
}

/* Where the fields that the kernel wrote end. */
static inline size_t sample_fields_size(const struct perf_event_header *sample)
{
	const struct interpreted_stack *stack = interpreted_stack_of(sample);

	return stack ? (size_t)((const char *)interpreted_frames(stack) - (const char *)sample)
		     : sample->size;
}

/* Also checks that its last text ends. */
static inline bool record_has_texts(const struct perf_event_header *header, uint64_t tag)
{
	return record_has_tag(header, tag, OWN_RECORD_LEAST) &&
	       !((const char *)header)[header->size - 1];
}

static inline bool record_describes_interpreter(const struct perf_event_header *header)
{
	return record_has_texts(header, TAG_INTERPRETED_FUNCTION) ||
	       record_has_texts(header, TAG_INTERPRETER_STATUS);
}
