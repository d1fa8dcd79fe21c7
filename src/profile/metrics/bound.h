/*
 * Metrics that are bound to a recording's events, and need no catalog or machine any more. They are
 * stored as JSON, which docs/sampled-metrics.md describes.
 */
#pragma once

#include "base/out.h"
#include "base/text.h"
#include "metric/expr.h"
#include "perfdata/format/info.h"

enum { BOUND_METRIC_LIMIT = 4096, BOUND_TERM_LIMIT = 1024, NO_INDEX = -1 };

/* The first letter of a name in a term; its index follows, and is the leaf's `number` once read. */
enum bound_leaf {
	LEAF_EVENT = 'e',
	LEAF_PACE = 'p', /* an event that only tells how long its group counted */
	LEAF_TERM = 't', /* an earlier term of the same metric */
};

struct bound_metric {
	const char *name;
	const char *core_type; /* its PMU, on a hybrid machine; or NULL */
	const char *label;     /* the name, or "cpu_atom/NAME/" */
	const char *unit, *title;
	const char *problem; /* why it never has a value; or NULL */
	double scale;
	const struct expr **terms;
	int value, threshold; /* terms; the second may be NO_INDEX */
	u32_vec events;       /* that its value counts */
	int level;            /* in the top-down tree; 0: not in it */
	int parent;           /* an earlier metric, or NO_INDEX */
	int locator;          /* the event whose samples show where it arises, or NO_INDEX */
	bool useful, stalls_only, of_parent;
};

/* All zeros is an empty list. */
struct bound_metrics {
	VEC(struct bound_metric) list;
	const struct recording_info *info;
	size_t event_count; /* of the recording, when they were read */
	bool *is_auxiliary; /* by event: sampled only for them, so it needs no table */
	struct arena arena;
};

/* Fails for a text that is damaged, or that names events which the recording lacks. */
MUST_CHECK struct tacho_error *bound_metrics_read(const char *text,
						  const struct recording_info *info,
						  struct bound_metrics *metrics);
void bound_metrics_free(struct bound_metrics *metrics);

/* By its label, or else its name, in any letter case. NULL if there is none. */
const struct bound_metric *bound_metric_named(const struct bound_metrics *metrics,
					      const char *name);

/* `sums` is by event, and gives NAN for one that was not counted. The value is not yet scaled. */
struct expr_value bound_metric_evaluate(const struct bound_metric *metric, int term,
					const double *sums);

static inline bool bound_metric_is_share(const struct bound_metric *metric)
{
	return *metric->unit == '%' || text_starts_with(metric->unit, "percent");
}

/* `core_type` is NULL unless the machine is hybrid. */
static inline bool bound_metric_is_in_tree(const struct bound_metric *metric, const char *core_type)
{
	return metric->level &&
	       text_equal(metric->core_type ? metric->core_type : "", core_type ? core_type : "");
}

/* Whether its counts come from the samples of another event, which read them all at once. */
static inline bool recorded_event_is_read(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_READ &&
	       event->attr.read_format & PERF_FORMAT_GROUP;
}
