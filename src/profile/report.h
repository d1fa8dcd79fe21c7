/* A profile, and how the user wants to see it. Text, JSON and the browser all draw from this. */
#pragma once

#include "base/choice.h"
#include "profile/call_tree.h"
#include "profile/layout.h"
#include "profile/metrics/recorded.h"
#include "stream/stream.h"

enum graph_shape { GRAPH_NONE, GRAPH_TREE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED };
enum graph_value { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT };

/* What -g asks for. */
struct graph_style {
	enum graph_shape shape;
	enum call_direction direction;
	enum graph_value value;
	const struct sort_key *key; /* NULL: functions */
	double threshold;           /* in percent */
	size_t print_limit;         /* 0: none */
};

/* Changes what a text such as "graph,0.5,caller" names, and keeps the rest. */
MUST_CHECK struct tacho_error *graph_style_parse(const char *text, struct graph_style *style);

#define AUTO_REPORT AUTO(report_free)

/* All zeros is an empty one. */
struct report {
	struct stream *stream;
	struct profile *profile;
	struct metric_columns metrics;
	struct event_views views;
	enum hybrid_merge merge;
	enum grouping grouping;
	struct layout layout;
	struct histogram_options histogram;
	struct graph_style graph;
	double percent_limit;
	struct stream_needs needs;
	struct parallelism *parallelism; /* NULL unless the table needs it */
};

/* What the user asked for, mostly as typed. All zeros is the default. */
struct report_request {
	struct layout_options layout;
	struct metric_choice metrics;
	const char *call_graph, *percentage, *time_quantum, *parallelism;
	enum choice children, group, branch_stack;
	enum hybrid_merge merge;
	double percent_limit;
	bool inverted, hide_unresolved, full_source_path, mem_mode, nanoseconds, counts_blocks;
	bool annotates; /* a row's samples must be found again, with their addresses */
	bool zooms;     /* to a command or a thread */
};

/* Settles the keys, the columns and the graph of a report whose stream is open. */
MUST_CHECK struct tacho_error *report_plan(struct report *report,
					   const struct report_request *request);

/* Sees every sample first, and may drop it from all totals. */
typedef struct tacho_error *report_sample_hook(void *context, struct report *report,
					       const struct resolved_sample *resolved, bool *keep);

/* Reads the whole stream into the profile, and builds the views. The hook may be NULL. */
MUST_CHECK struct tacho_error *report_load(struct report *report, report_sample_hook *hook,
					   void *context);

/* The view's rows that reach the limit, in the layout's order. */
MUST_CHECK struct tacho_error *report_histogram(const struct report *report,
						const struct event_view *view,
						struct histogram **histogram);

void report_free(struct report *report);
