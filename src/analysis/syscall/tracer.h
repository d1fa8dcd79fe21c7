/* Turns a stream into entries: it pairs the two ends of each call, and follows descriptors. */
#pragma once

#include "analysis/syscall/entry.h"
#include "analysis/syscall/selection.h"
#include "machine/machine.h"
#include "stream/stream.h"

struct tracer;

/* What it points to must outlive the tracer. */
struct tracer_options {
	const struct syscall_selection *selection;
	bool shows_calls, reads_arguments;
	size_t asked_events; /* of the live rings: so many at the start of the list are shown */
	/* Only a caller of the live rings knows; a recording is checked as well. */
	bool follows_descriptors;
	bool finds_targets; /* of every path */
	bool shows_waiting;
	bool stacks;
	struct cpu_list cpus;       /* empty: any */
	const int_vec *hidden_pids; /* may be NULL */
	struct entry_sink sink;
	const bool *is_done; /* the sink wants no more; may be NULL */
};

struct tracer_totals {
	uint64_t first_time;
	uint64_t samples; /* of events that a trace can use */
	uint64_t lost_events;
	/* A recording may tell of a loss after the entries of this time have been handed over. */
	uint64_t doubtful_from, doubtful_until;
	bool has_32_bit_program, has_io_uring, has_nameless_tasks;
	bool follows_descriptors;
};

/* Starts the stream. */
MUST_CHECK struct tacho_error *
tracer_create(struct stream *stream, const struct tracer_options *options, struct tracer **tracer);
void tracer_destroy(struct tracer *tracer);
DEFINE_AUTO(struct tracer, tracer_destroy)

/* Takes in what the stream has. */
MUST_CHECK struct tacho_error *tracer_run(struct tracer *tracer);
/* For the live rings, after each round: every event before `reached` has been taken in. */
MUST_CHECK struct tacho_error *tracer_end_round(struct tracer *tracer, uint64_t reached);
/* The CPU's ring has lost what came after its last sample. With -1, it may be any ring. */
void tracer_lose_events(struct tracer *tracer, int32_t cpu);
/* Hands over all that is left, with the calls that have not returned. */
MUST_CHECK struct tacho_error *tracer_finish(struct tracer *tracer);

struct descriptors *tracer_descriptors(struct tracer *tracer);
const struct tracer_totals *tracer_totals(const struct tracer *tracer);
