/* The options of `trace` and `trace record`. */
#pragma once

#include "analysis/syscall/plan.h"
#include "cli/commands/record/record_command.h"
#include "cli/recording_options.h"
#include "view/trace/trace_view.h"

enum { MAJOR_FAULTS = 1, MINOR_FAULTS = 2 };

struct trace_arguments {
	struct record_arguments record; /* its events are those that are not system calls */
	struct recording_arguments recording;
	struct syscall_selection selection;
	struct trace_view_options view;
	const char *output, *cgroup;
	int_vec hidden_pids;
	uint64_t delay;
	unsigned faults;
	enum choice syscalls, comm;
	bool only_summary, with_summary;
};

void trace_arguments_free(struct trace_arguments *arguments);

/* What to trace, and how to show it. */
extern const struct option trace_choice_options[], trace_output_options[];

/* Works out what the options leave open, and refuses those that conflict. */
MUST_CHECK struct tacho_error *trace_arguments_settle(struct trace_arguments *arguments);
bool trace_shows_calls(const struct trace_arguments *arguments);
/* Adds the page faults to the record's events, and makes the plan if there are calls to trace. */
MUST_CHECK struct tacho_error *trace_choose_events(struct trace_arguments *arguments,
						   struct machine *machine,
						   struct trace_request request,
						   struct trace_plan *plan);
