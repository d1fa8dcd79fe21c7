/* Counts a command or a target from start to end: in intervals, in passes and again and again. */
#pragma once

#include "count/counters.h"
#include "count/measurement.h"
#include "count/plan.h"
#include "count/stored/stat_writer.h"
#include "count/tally.h"

struct count_schedule {
	uint64_t interval_ms, interval_count, timeout_ms; /* each 0: none */
	int repeat;                                       /* 0: for ever */
	const char *before, *after;                       /* shell commands around each run */
	bool sync, no_inherit;
	int verbose;
};

struct count_observer {
	void *context;
	/* Once, when the events are first open and have their final names. */
	struct tacho_error *(*begin)(void *context);
	struct tacho_error *(*interval)(void *context, const struct readings *change,
					uint64_t time);
	struct tacho_error *(*run)(void *context, const struct readings *readings);
	/* After the runs that belong together. */
	struct tacho_error *(*total)(void *context, unsigned runs);
};

/* Set the first three, make the measurement MEASUREMENT_NONE, and zero the rest. */
struct count_session {
	struct event_names *names;
	struct count_schedule schedule;
	struct count_observer observer;
	struct target target;
	struct count_plan plan;
	struct measurement measurement;
	struct counters *counters;
	struct stat_writer *writer; /* if `begin` opens one, it gets every reading */
	struct readings before, change;
	bool begun;
};

/* Settles the target and the plan. Uncore events and counts per thread can change the target. */
MUST_CHECK struct tacho_error *count_session_plan(struct count_session *session,
						  const struct count_request *request,
						  const struct target_spec *spec, bool has_command,
						  enum aggregation by);
/* For another count_session_run, once the caller has taken the old plan. `begin` is called anew. */
MUST_CHECK struct tacho_error *count_session_replan(struct count_session *session,
						    const struct count_request *request,
						    const struct target_spec *spec);
/* Call measurement_open on the session's measurement and target first. */
MUST_CHECK struct tacho_error *count_session_run(struct count_session *session);
void count_session_free(struct count_session *session);
