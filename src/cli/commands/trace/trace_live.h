#pragma once

#include "cli/commands/trace/trace_options.h"

/* Traces until the command or the target ends, a signal comes, or the view has had enough. */
MUST_CHECK struct tacho_error *
trace_live(struct invocation *call, struct trace_arguments *arguments, struct trace_view *view);
