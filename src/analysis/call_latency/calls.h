/*
 * Pairs entries with exits. A call is known by where its return address lies, and not by its
 * order in a thread, so recursion, exceptions and coroutines need no rules of their own.
 */
#pragma once

#include "analysis/call_latency/timing_plan.h"
#include "stream/spans/span_reader.h"
#include "table/distribution.h"

enum { DURATION_POWERS = 64 };

enum call_stage { CALL_NONE, CALL_OPEN, CALL_JUMPED, CALL_RETURNED };

typedef VEC(char) raw_fields;

struct timed_call {
	enum call_stage stage;
	bool restarts; /* its next entry is a jump */
	bool has_states;
	uint32_t function, thread;
	int32_t pid, tid;
	uint64_t key, return_address, start, end;
	uint64_t states_before[SPAN_STATE_COUNT], states[SPAN_STATE_COUNT];
	raw_fields entry, exit; /* the second may be empty */
	u32_vec callers;        /* frames of the stream, innermost first */
};

typedef VEC(struct timed_call) timed_call_vec;

struct function_times {
	struct distribution durations;
	uint64_t by_power[DURATION_POWERS]; /* from 2^i ns up to twice that */
	uint64_t unreturned;                /* thrown out of, or still running at the end */
	uint64_t jumped;                    /* of those timed: only up to a blind jump */
	uint64_t dropped;                   /* open while records were lost */
	timed_call_vec slowest;             /* in order */
};

struct probe_fields {
	const struct tracepoint_field *site, *depth, *top, *owner, *caller;
	const struct tracepoint_field *values[VALUE_SLOTS], *texts[TEXT_KINDS][TEXT_SLOTS];
};

enum timing_event { TIMING_ENTRY, TIMING_EXIT, TIMING_EVENT_COUNT };

/* Set the first group, and zero the rest. */
struct call_pairing {
	const struct timing_plan *plan;
	struct stream *stream;
	size_t entry_event; /* the exits' comes next; any before it is theirs too, with stacks */
	size_t slowest_count;

	struct function_times *times; /* for each of the plan's functions */
	struct span_reader spans;
	struct probe_fields fields[TIMING_EVENT_COUNT];
	timed_call_vec calls;
	struct map call_by_key;
	size_t calls_after_sweep;
};

MUST_CHECK struct tacho_error *call_pairing_start(struct call_pairing *pairing);
/* Takes what the stream has now. */
MUST_CHECK struct tacho_error *call_pairing_run(struct call_pairing *pairing);
MUST_CHECK struct tacho_error *call_pairing_finish(struct call_pairing *pairing);
void call_pairing_free(struct call_pairing *pairing);

struct fetched_value {
	bool is_known;
	uint64_t number;  /* with its sign extended */
	const char *text; /* NULL: none was read */
	size_t text_size;
	bool is_cut;
};

struct fetched_value call_argument(const struct call_pairing *pairing,
				   const struct timed_call *call, size_t index);
struct fetched_value call_result(const struct call_pairing *pairing, const struct timed_call *call);

static inline uint64_t call_duration(const struct timed_call *call)
{
	return call->end - call->start;
}
