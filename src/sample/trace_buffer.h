/*
 * Tracepoints of tasks, through the kernel's trace buffer and not through perf events. A hit costs
 * the task a sixth as much, and a fork nothing, but there are no stacks. Hits come out as samples,
 * with the times of CLOCK_MONOTONIC.
 */
#pragma once

#include "count/target.h"
#include "sample/sink.h"

struct trace_buffer;

/* Sets *buffer to NULL where this process cannot have one. With 0 pages it chooses the size. */
MUST_CHECK struct tacho_error *trace_buffer_open(struct machine *machine, size_t pages,
						 struct trace_buffer **buffer);
void trace_buffer_close(struct trace_buffer *buffer);
DEFINE_AUTO(struct trace_buffer, trace_buffer_close)

/* Adds the events to the info, and sets them up for the target's threads, stopped. */
MUST_CHECK struct tacho_error *trace_buffer_attach(struct trace_buffer *buffer,
						   const struct event_list *events,
						   struct target *target, bool inherits,
						   struct recording_info *info);
/* With `at_exec`, hits count only from the first exec that trace_buffer_learn is told of. */
MUST_CHECK struct tacho_error *trace_buffer_start(struct trace_buffer *buffer, bool at_exec);
MUST_CHECK struct tacho_error *trace_buffer_stop(struct trace_buffer *buffer);

/* Takes each of a sampler's records, since a hit names its thread but not its process. */
MUST_CHECK struct tacho_error *trace_buffer_learn(struct trace_buffer *buffer,
						  const struct record *record);
/* Hands over the hits and losses before a time, up to which it has learnt all. */
MUST_CHECK struct tacho_error *trace_buffer_read(struct trace_buffer *buffer, uint64_t until,
						 const struct record_sink *sink);
