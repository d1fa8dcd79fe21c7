/* A metric's value from samples, with the interval that holds the truth 95 times in 100. */
#pragma once

#include "profile/metrics/bound.h"
#include "profile/weighing.h"

enum { METRIC_BATCHES = 16 };

/* In the metric's unit. */
struct metric_estimate {
	double value, low, high;
	const char *reason; /* why there is no value; or NULL */
	bool is_over;       /* its threshold */
};

#define TOO_FEW_SAMPLES "too few samples"

/*
 * Samples fall into batches at random, and the counts that one sample read into the same. How much
 * a value moves without each batch in turn gives its error, whatever the formula.
 */
struct metric_tally {
	const struct bound_metrics *metrics;
	/* By event. The first two then have the same for each batch. */
	double *sums, *samples, *mean_periods, *scratch;
};

/* Makes an empty one. The profile tells what one more sample of each event would weigh. */
MUST_CHECK struct tacho_error *metric_tally_init(struct metric_tally *tally,
						 const struct bound_metrics *metrics,
						 const struct profile *profile);
void metric_tally_free(struct metric_tally *tally);
void metric_tally_clear(struct metric_tally *tally);
void metric_tally_add(struct metric_tally *tally, size_t event, size_t batch,
		      const struct totals *totals);

/*
 * `whole` is the metric's value for the whole profile, or 0. An interval that is wide beside both
 * values means nothing, and gives a reason in place of the value.
 */
struct metric_estimate metric_of_tally(const struct metric_tally *tally,
				       const struct bound_metric *metric, double whole);

/*
 * The same from plain totals, one for each of the recording's events, as a flame graph's box has
 * them. It takes the events to vary independently, so for a group that was read together its
 * interval is wider than it need be. Only the tally's scratch changes.
 */
struct metric_estimate metric_of_totals(const struct metric_tally *tally,
					const struct bound_metric *metric,
					const struct period_tally *totals, double whole);

/* The decimals that show a value of about this size, and its error. */
int metric_decimals(const struct bound_metric *metric, double value);
/* As "1.25 +-0.03", with % after a share; or "-". */
void out_estimate(struct out *out, const struct bound_metric *metric,
		  const struct metric_estimate *estimate);

static inline double estimate_margin(const struct metric_estimate *estimate)
{
	return MAX(estimate->high - estimate->value, estimate->value - estimate->low);
}
