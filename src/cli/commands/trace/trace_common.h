/* What both a live trace and that of a recording need. */
#pragma once

#include "cli/commands/trace/trace_options.h"

struct tracer_options trace_tracer_options(const struct trace_arguments *arguments,
					   struct trace_view *view);
/* Prints the summary, and says what the trace lacks. `plan` is NULL for a recording. */
MUST_CHECK struct tacho_error *trace_conclude(const struct invocation *call,
					      struct trace_view *view,
					      const struct trace_plan *plan);
