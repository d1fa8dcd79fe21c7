/* Stacks that were taken inside the scheduler. */
#pragma once

#include "base/text.h"
#include "stream/spans/span_reader.h"

/* Without the frames of the switch or the wake-up itself, which every stack would start with. */
static inline const uint32_t *stack_beyond_switch(const struct span_reader *reader, uint32_t stack,
						  size_t *depth)
{
	const uint32_t *frames = span_stack(reader, stack, depth);

	for (; *depth; --*depth, frames++) {
		const char *name = frame_function(&reader->stream->frames, *frames)->name;

		if (!name || !(text_equal(name, "schedule") || text_equal(name, "__schedule") ||
			       text_equal(name, "try_to_wake_up") ||
			       text_starts_with(name, "preempt_schedule") ||
			       text_starts_with(name, "perf_trace_") ||
			       text_starts_with(name, "__traceiter_")))
			break;
	}
	return frames;
}
