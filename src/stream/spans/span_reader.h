/*
 * Feeds the tracker from a stream. An analysis asks for SPAN_EVENT_KINDS, passes every event to
 * span_reader_add(), and gets spans through its sink.
 *
 * Switches come from SWITCH and SWITCH_CPU_WIDE records if the recording has them, and samples of
 * sched:sched_switch or context-switches then only add the stack and the state's letter. Otherwise
 * they come from sched:sched_switch. A recording of chosen tasks has that event only where they
 * leave a CPU, so sched:sched_stat_runtime dates their return, and without it the time is unknown.
 * Wake-ups come from sched:sched_waking, or else sched:sched_wakeup, and sched:sched_wakeup_new.
 *
 * Where --wall has thinned its stacks, waits and wake-ups borrow the last one seen at their place.
 */
#pragma once

#include "stream/spans/stack_place.h"
#include "stream/spans/tracker.h"
#include "stream/spans/wall_note.h"
#include "stream/stream.h"

enum {
	SPAN_EVENT_KINDS = STREAM_SAMPLE | STREAM_SWITCH | STREAM_TASK | STREAM_LOSS | STREAM_OTHER
};

enum sched_role {
	ROLE_OTHER,
	ROLE_SWITCH,       /* sched:sched_switch */
	ROLE_SWITCH_STACK, /* context-switches */
	ROLE_WAKE,
	ROLE_WAKE_NEW,
	ROLE_RUNTIME,
	ROLE_IGNORED, /* it does not show that its thread is running */
};

/* What one of the recording's events means. Only a role's own fields are set. */
struct sched_event {
	enum sched_role role;
	bool has_place, is_bare; /* its samples have the registers; and they have no stack */
	const struct tracepoint_field *flags, *current, *pid, *comm, *state, *next_pid, *next_comm,
		*runtime;
};

/* What a thread's last sample said of the switch record that follows it. */
struct coming_switch {
	uint32_t stack;
	uint32_t latest; /* of any sample in this run, for a preemption that has no stack of its own
			  */
	char letter;
};

/* Set the stream, tracker.sink and on_note, and zero the rest. */
struct span_reader {
	struct stream *stream;
	struct tracker tracker;
	/* Gets the recorder's notes at their times, with the sink's context. May be NULL. */
	struct tacho_error *(*on_note)(void *context, const struct wall_note *note);
	bool has_switch_records, has_switch_samples, has_wakes; /* known from the first event on */
	bool has_runtimes;
	/* The latest wake-up, for a caller that lists them. Its thread is NO_THREAD after other
	 * events. */
	uint32_t woken;
	struct waker waker;
	/* The stack that the latest sample or note gave to a wait; else NO_STACK. */
	uint32_t wait_stack;

	VEC(struct sched_event) events;
	VEC(struct coming_switch) coming; /* by thread */
	struct interner stacks;
	struct map stack_by_place;
	VEC(struct stack_place) wait_places; /* by thread: that of its latest wait */
	const struct arch *arch;
	bool is_thinned;
	VEC(struct wall_note *) notes; /* by time; those from `next_note` on are not yet due */
	size_t next_note, pauses;
	bool has_lost_its_end;
	bool has_begun;               /* tasks are reported from before the other events start */
	VEC(uint8_t) interrupt_kinds; /* by stack; 0: not yet known */
};

MUST_CHECK struct tacho_error *span_reader_add(struct span_reader *reader,
					       const struct stream_event *event);
/* Gives the spans that are still open. */
MUST_CHECK struct tacho_error *span_reader_finish(struct span_reader *reader);
void span_reader_free(struct span_reader *reader);

/* Numbers a stack of the stream's frames, leaf first, as the stacks in spans are. */
MUST_CHECK struct tacho_error *span_reader_intern(struct span_reader *reader,
						  const uint32_t *frames, size_t depth,
						  uint32_t *stack);

/* A stack's frames, leaf first. Spans have stacks only if the analysis asked the stream for them.
 */
static inline const uint32_t *span_stack(const struct span_reader *reader, uint32_t stack,
					 size_t *depth)
{
	*depth = stack == NO_STACK ? 0
				   : reader->stacks.keys.items[stack - 1].size / sizeof(uint32_t);
	return stack == NO_STACK ? NULL : interned_bytes(&reader->stacks, stack - 1);
}
