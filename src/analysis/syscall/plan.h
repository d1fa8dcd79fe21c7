/* The tracepoints that a trace opens, and what this user must do to be allowed them. */
#pragma once

#include "analysis/syscall/selection.h"
#include "machine/machine.h"

struct trace_request {
	const struct syscall_selection *selection;
	bool wants_arguments; /* false: a summary, which needs only each call's number and result */
	bool may_follow_descriptors;
	bool stacks;
};

/* All zeros is an empty one. */
struct trace_plan {
	string_vec events; /* as record takes them */
	/* For the first of them, or NULL. It spares write, the busiest call, its second entry. */
	const char *first_filter;
	bool follows_descriptors;
	bool kernel_has_paths;
	bool sees_32_bit_calls;
	struct arena arena;
};

MUST_CHECK struct tacho_error *trace_plan_make(struct machine *machine,
					       const struct trace_request *request,
					       struct trace_plan *plan);
void trace_plan_free(struct trace_plan *plan);

/* The one shell command that would let this user trace their own programs; NULL if they may. */
const char *tracing_remedy(void);
/* Whether its tracepoints hold the strings that calls point to. */
bool kernel_traces_paths(const char *tracefs);
