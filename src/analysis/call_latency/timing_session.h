/* Times functions of a command or of running tasks. */
#pragma once

#include "analysis/call_latency/calls.h"
#include "count/measurement.h"
#include "sample/sampler.h"

struct timing_request {
	char *const *patterns;
	size_t pattern_count;
	string_vec files; /* the only ones to search; may be empty */
	struct target_spec target;
	bool with_children; /* of -p: also those that are running already */
	struct measurement_options measurement;
	uint64_t duration; /* 0: until it ends */
	size_t slowest_count;
	uint32_t stack_size; /* 0: no stacks */
	size_t ring_pages;   /* 0: the usual */
	const struct notes *notes;
};

/* Each has rings of its own, so that a flood of stacks or wake-ups cannot push a call out. */
enum timing_source { SOURCE_CALLS, SOURCE_STACKS, SOURCE_WAKES, SOURCE_COUNT };

struct timing_feed {
	struct event_list events;
	struct sampling_options options;
	struct sampler *sampler; /* may be NULL */
};

/* Users read the first group. */
struct timing_session {
	struct timing_plan plan;
	struct call_pairing pairing;
	size_t function_count; /* of the plan's, which has one more for measuring the cost */
	uint64_t probe_cost;   /* of a call, in nanoseconds */
	uint64_t lost_records, lost_stacks;
	bool has_wakes;

	const struct timing_request *request;
	struct event_names names;
	struct passing_probes probes;
	struct target target, all_cpus;
	struct measurement measurement;
	struct timing_feed feeds[SOURCE_COUNT];
	struct recording_info info;
	struct stream *stream;
};

#define TIMING_SESSION_NONE ((struct timing_session){.measurement = MEASUREMENT_NONE})

/* The probes are gone by the time it returns a result. The request must outlive the session. */
MUST_CHECK struct tacho_error *timing_session_run(struct timing_session *session,
						  const struct timing_request *request);
void timing_session_close(struct timing_session *session);
