/* The tables behind both layouts. Everything lives in the arena. */
#pragma once

#include "analysis/call_latency/timing_session.h"
#include "table/table.h"

enum { LONGEST_SHOWN_TEXT = 80 };

/* As "1.25 ms". */
const char *duration_text(struct arena *arena, uint64_t nanoseconds);

/* The functions that were called, by their total time, and then those that were named. */
MUST_CHECK struct tacho_error *latency_order(const struct timing_session *session, u32_vec *order);

/* With `details`, each row has the two tables below, and every field. */
MUST_CHECK struct tacho_error *latency_summary(struct timing_session *session, struct arena *arena,
					       const u32_vec *order, bool details,
					       struct table **table);
MUST_CHECK struct tacho_error *latency_histogram(const struct function_times *times,
						 struct arena *arena, struct table **table);
MUST_CHECK struct tacho_error *latency_slowest(struct timing_session *session, uint32_t function,
					       struct arena *arena, struct table **table);
/* Of one call, as `name (file:line)`. */
MUST_CHECK struct tacho_error *latency_callers(struct timing_session *session,
					       const struct timed_call *call, struct arena *arena,
					       string_vec *callers);
