/* The metrics of a histogram's rows. */
#pragma once

#include "profile/measure.h"
#include "profile/metrics/estimate.h"

/* The columns that metrics give. All zeros has none. It must not move. */
struct metric_columns {
	struct bound_metrics metrics;
	struct measure *measures; /* for each metric its value, and then its margin */
	struct measure *worsts;   /* by metric: the worst share of the tree, after its last root */
};

/* Call it once `metrics` is filled. */
MUST_CHECK struct tacho_error *metric_columns_make(struct metric_columns *columns);
void metric_columns_free(struct metric_columns *columns);

/* Spreads samples over the batches of a tally. A profile with metrics has it among its keys. */
extern const struct sort_key batch_key;

struct metric_rows {
	const struct bound_metrics *metrics;
	struct event_view every_event;
	struct histogram *histogram; /* of that view */
	u32_vec first_occurrences;   /* in it, by its rows' ids */
	struct metric_tally tally;
	size_t batch_place;
	VEC(struct metric_estimate)
	estimates;      /* the whole's, those of no samples, then some rows' */
	u32_vec places; /* in `estimates`, by row id */
};

/* Sets histogram->metrics for the rows that it has now, if its profile has metrics. */
MUST_CHECK struct tacho_error *histogram_estimate_metrics(struct histogram *histogram);
void metric_rows_destroy(struct metric_rows *rows);

/* For a NULL row, of all rows together. Callees count where the histogram counts children. */
const struct metric_estimate *row_estimate(const struct histogram *histogram, const struct row *row,
					   const struct bound_metric *metric);

/* For other groupings of a row's samples: its first occurrence + 1 in rows->histogram, or 0. */
uint32_t metric_rows_first_occurrence(const struct histogram *histogram, const struct row *row);
/* Adds the bucket at that index to rows->tally. */
void metric_rows_add_bucket(struct metric_rows *rows, uint32_t index);

/* False for another core type's metric, where the view is of one core type. */
bool view_has_metric(const struct event_view *view, const struct bound_metrics *metrics,
		     const struct bound_metric *metric);

/*
 * Of a core type's top-down tree, the largest loss that is over its threshold, and below it the
 * same as far as that goes. If none is over, the largest. NULL if the samples give a share of
 * the top level no value, since the largest loss could be that one.
 */
const struct bound_metric *row_worst_share(const struct histogram *histogram, const struct row *row,
					   const char *core_type);
