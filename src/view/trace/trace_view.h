/* Prints a trace's entries as they come, and its summary at the end. */
#pragma once

#include "analysis/syscall/summary.h"
#include "analysis/syscall/tracer.h"
#include "base/json_out.h"

struct trace_view_options {
	bool lists, summarises, lists_errnos, json;
	bool only_failures, absolute_times, hides_comm, shows_cpu;
	uint64_t least_duration;            /* in nanoseconds */
	uint64_t max_events;                /* 0: any number */
	uint64_t max_rows;                  /* of each summary; 0: any number */
	const char *switch_on, *switch_off; /* tracepoints, between whose hits the rest counts */
	bool shows_switches;
	enum summary_mode summary_mode;
};

/* Start it, give the tracer its sink, and attach it before the first entry. */
struct trace_view {
	struct trace_view_options options;
	struct out *out;
	const struct tracer *tracer;
	const struct stream *stream;
	bool is_done;            /* max_events have been shown */
	enum choice switched_on; /* the default until the first switch */
	uint64_t shown, unpaired, cut_paths, missing_paths, rows_left_out;
	struct syscall_summary summary;
	struct json_out json;
	struct out line;
};

void trace_view_start(struct trace_view *view, struct out *out,
		      const struct trace_view_options *options);
MUST_CHECK struct tacho_error *trace_view_attach(struct trace_view *view,
						 const struct tracer *tracer,
						 const struct stream *stream);
struct entry_sink trace_view_sink(struct trace_view *view);
MUST_CHECK struct tacho_error *trace_view_finish(struct trace_view *view);
void trace_view_free(struct trace_view *view);

/* The parts of it. */
void trace_print_line(struct trace_view *view, const struct trace_entry *entry);
void trace_print_json(struct trace_view *view, const struct trace_entry *entry);
MUST_CHECK struct tacho_error *trace_print_summary(struct trace_view *view);
