/* The result of `tacho latency`. */
#pragma once

#include "analysis/call_latency/timing_session.h"

MUST_CHECK struct tacho_error *latency_print_text(struct out *out, struct timing_session *session);
MUST_CHECK struct tacho_error *latency_print_json(struct out *out, struct timing_session *session);
/* Says what makes the numbers less than the whole truth. */
void latency_state_limits(const struct timing_session *session, const struct notes *notes);
