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

/* NULL unless the words end in one. */
static inline const struct interpreted_stack *interpreted_stack_in(const uint64_t *words,
								   size_t count)
{
	enum { OWN_WORDS = sizeof(struct interpreted_stack) / sizeof(*words) };

	if (count < OWN_WORDS || words[count - 1] != TAG_INTERPRETED_STACK)
		return NULL;
	const struct interpreted_stack *stack = (const void *)(words + count - OWN_WORDS);

	return stack->count <= count - OWN_WORDS ? stack : NULL;
}

static inline const struct interpreted_stack *
interpreted_stack_of(const struct perf_event_header *sample)
{
	return interpreted_stack_in((const uint64_t *)(sample + 1),
				    (sample->size - sizeof(*sample)) / sizeof(uint64_t));
}

static inline const struct interpreted_frame *
interpreted_frames(const struct interpreted_stack *stack)
{
	return (const struct interpreted_frame *)stack - stack->count;
}

/* How many of the words come before the frames. */
static inline size_t words_before_interpreted(const uint64_t *words, size_t count)
{
	const struct interpreted_stack *stack = interpreted_stack_in(words, count);

	return stack ? (size_t)((const uint64_t *)interpreted_frames(stack) - words) : count;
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
