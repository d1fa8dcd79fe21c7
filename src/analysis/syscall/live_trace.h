/* A trace of what is running now. */
#pragma once

#include "analysis/syscall/tracer.h"
#include "sample/sampler.h"
#include "sample/trace_buffer.h"

/* All zeros is a closed one. */
struct live_trace {
	/* Set both before it is opened, or neither. It takes the buffer over. */
	struct trace_buffer *buffer;
	const struct event_list *buffered_events;

	struct recording_info info;
	struct sampler *sampler;
	struct stream *stream;
	struct tracer *tracer;
	uint64_t last_pass; /* when it began */
	int quiet_passes;
	size_t pass_bytes;
	uint64_t lost, lost_in_records; /* as the kernel counts them, and as its rings have told */
	unsigned doubtful_rounds;       /* a bit for this round, and each to come */
};

/* The samples must have the times of CLOCK_MONOTONIC. */
MUST_CHECK struct tacho_error *live_trace_open(struct live_trace *live,
					       const struct sampler_setup *setup,
					       const struct stream_options *stream,
					       const struct tracer_options *tracer);
void live_trace_close(struct live_trace *live);

/* For one that does not start at its command's exec. */
MUST_CHECK struct tacho_error *live_trace_start(struct live_trace *live);
/* Learns what the target has open: before a command is released, or once the events are on. */
MUST_CHECK struct tacho_error *live_trace_list_descriptors(struct live_trace *live,
							   const struct target *target);
/* Waits as sampler_wait does, but never long, and hands on what is ready. */
MUST_CHECK struct tacho_error *live_trace_step(struct live_trace *live, struct pollfd *others,
					       size_t other_count, int timeout_ms);
MUST_CHECK struct tacho_error *live_trace_finish(struct live_trace *live);
