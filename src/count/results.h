/* The counts and metrics of a measurement, as every view shows them. */
#pragma once

#include "count/plan.h"
#include "count/tally.h"

/* A line of counts: one event, or several that are added up. */
struct count_row {
	const char *name;
	const struct event *event; /* the first of them */
	u32_vec events;
	const struct pmu *core; /* of a hybrid machine, if they are all that type's */
	bool is_total;          /* of rows above it */
	bool is_unlike_sum;     /* adds up an event that is not mergeable */
	const char *merge_key;
};

struct count_value {
	enum tally_state state;
	double value;    /* in the event's unit */
	double error;    /* of the mean over runs, as a share of it */
	double runtime;  /* nanoseconds */
	double coverage; /* the share of its time that it was on a counter */
	double residency;
	unsigned counters;
};

/* A metric that was asked for, or a figure that follows from two rows. */
struct metric_column {
	const struct catalog_metric *metric;
	const char *core_name, *cgroup; /* each may be NULL */
	bool in_tree;
	const struct metric_instance *instance; /* NULL for a figure */
	size_t shift;                           /* of its cgroup's events in the list */
	bool of_one_box;                        /* which core_name then names */
	size_t box;
	size_t row, divisor_row; /* a figure's; the divisor may be NO_ROW: time */
};

#define NO_ROW SIZE_MAX

enum threshold_state { THRESHOLD_NONE, THRESHOLD_UNKNOWN, THRESHOLD_WITHIN, THRESHOLD_OVER };

struct metric_value {
	bool applies;       /* to this bucket's CPUs */
	const char *reason; /* why there is no value; NULL if there is one */
	double value;       /* in the metric's unit */
	double coverage;
	enum threshold_state threshold;
	bool out_of_range; /* a share below 0% or above 100% */
	size_t row;        /* on whose line it is shown; NO_ROW: on its own */
};

struct result_options {
	bool no_merge;     /* a row for each uncore box */
	bool hybrid_merge; /* one row for all core types */
	bool totals;       /* a further row for events that add up over core types */
	bool figures;      /* derive the usual figures from the rows */
	bool draw_apart;   /* trees and histograms take no row's line */
	const struct notes *notes;
};

struct results {
	struct count_plan *plan;
	struct result_options options;
	const struct tallies *tallies;
	VEC(struct count_row) rows;
	VEC(struct metric_column) columns;
	VEC(struct count_value) counts;   /* the rows of each bucket */
	VEC(struct metric_value) metrics; /* the columns of each bucket */
	u32_vec row_of_event;
	struct arena names, reasons;
};

/* Lays out rows and columns. Call it once the events are open, since opening can rename them. */
MUST_CHECK struct tacho_error *results_init(struct count_plan *plan,
					    const struct result_options *options,
					    struct results *results);
/* Computes every value anew. The tallies must outlive their use. */
MUST_CHECK struct tacho_error *results_fill(struct results *results, const struct tallies *tallies);
void results_free(struct results *results);

static inline struct count_value *results_count(const struct results *results, size_t bucket,
						size_t row)
{
	return &results->counts.items[bucket * results->rows.count + row];
}

static inline struct metric_value *results_metric(const struct results *results, size_t bucket,
						  size_t column)
{
	return &results->metrics.items[bucket * results->columns.count + column];
}

bool metric_is_share(const struct catalog_metric *metric);

static inline bool column_is_drawn(const struct metric_column *column)
{
	return column->in_tree || column->metric->histogram;
}
