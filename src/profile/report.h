/* A profile, and how the user wants to see it. Text, JSON and the browser all draw from this. */
#pragma once

#include "profile/call_tree.h"
#include "profile/layout.h"
#include "stream/replay.h"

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
	struct replay replay; /* closed for a live profile */
	struct profile *profile;
	struct event_views views;
	enum hybrid_merge merge;
	enum grouping grouping;
	struct layout layout;
	struct histogram_options histogram;
	struct graph_style graph;
	double percent_limit;
};

struct report_hooks {
	void *context;
	/* Each may be NULL. This one sees every sample first, and may drop it from all totals. */
	struct tacho_error *(*on_sample)(void *context, struct report *report,
					 const struct resolved_sample *resolved, bool *keep);
	/* Called now and then with a number from 0 to 1. An error ends the load. */
	struct tacho_error *(*on_progress)(void *context, double done);
};

/* Reads the whole replay into the profile, and builds the views. */
MUST_CHECK struct tacho_error *report_load(struct report *report, const struct report_hooks *hooks);

/* The view's table, in the layout's order. */
MUST_CHECK struct tacho_error *report_histogram(const struct report *report,
						const struct event_view *view,
						struct histogram **histogram);

bool report_shows_row(const struct report *report, const struct histogram *histogram,
		      const struct row *row);

void report_free(struct report *report);
