#include "profile/metrics/estimate.h"

enum { LEAST_SAMPLES = 5, RARE_SAMPLES = 10 };

#define NORMAL_DEVIATIONS 1.96
#define WIDEST_MARGIN 0.5        /* of the value */
#define WIDEST_SHARE_MARGIN 15.0 /* in points, for a top-down share */

/* Student's t at 97.5%, by degrees of freedom. */
static const double t_values[METRIC_BATCHES] = {INFINITY, 12.71, 4.30, 3.18, 2.78, 2.57,
						2.45,     2.36,  2.31, 2.26, 2.23, 2.20,
						2.18,     2.16,  2.14, 2.13};

static size_t cell_count(const struct metric_tally *tally)
{
	return (METRIC_BATCHES + 1) * tally->metrics->event_count;
}

struct tacho_error *metric_tally_init(struct metric_tally *tally,
				      const struct bound_metrics *metrics,
				      const struct profile *profile)
{
	size_t events = metrics->event_count;

	tally->metrics = metrics;
	TRY_ALLOC(tally->sums = calloc(2 * (cell_count(tally) + events) + 1, sizeof(double)));
	tally->samples = tally->sums + cell_count(tally);
	tally->mean_periods = tally->samples + cell_count(tally);
	tally->scratch = tally->mean_periods + events;
	for (size_t i = 0; i < events; i++) {
		const struct event_attr *attr = &metrics->info->events.items[i]->attr;
		struct totals totals = profile_event_totals(profile, i);

		tally->mean_periods[i] = totals.samples
						 ? (double)totals.period / (double)totals.samples
					 : attr->freq ? 0
						      : (double)attr->sample_period;
	}
	return NULL;
}

void metric_tally_free(struct metric_tally *tally)
{
	free(TAKE(tally->sums));
}

void metric_tally_clear(struct metric_tally *tally)
{
	memset(tally->sums, 0, 2 * cell_count(tally) * sizeof(double));
}

void metric_tally_add(struct metric_tally *tally, size_t event, size_t batch,
		      const struct totals *totals)
{
	size_t cells[] = {event, (batch + 1) * tally->metrics->event_count + event};

	for (size_t i = 0; i < ARRAY_SIZE(cells) && event < tally->metrics->event_count; i++) {
		tally->sums[cells[i]] += (double)totals->period;
		tally->samples[cells[i]] += (double)totals->samples;
	}
}

static double value_of(const struct bound_metric *metric, const double *sums)
{
	struct expr_value value = bound_metric_evaluate(metric, metric->value, sums);

	return value.status == EXPR_KNOWN ? value.number * metric->scale : NAN;
}

static struct metric_estimate no_estimate(const char *reason)
{
	return (struct metric_estimate){.value = NAN, .low = NAN, .high = NAN, .reason = reason};
}

/* `samples` is the most that any of its events has. */
static struct metric_estimate start_estimate(const struct bound_metric *metric, const double *sums,
					     double samples)
{
	if (metric->problem || (metric->events.count && samples < LEAST_SAMPLES))
		return no_estimate(metric->problem ? metric->problem : TOO_FEW_SAMPLES);
	struct expr_value value = bound_metric_evaluate(metric, metric->value, sums);
	struct expr_value over = bound_metric_evaluate(metric, metric->threshold, sums);

	if (value.status != EXPR_KNOWN || !isfinite(value.number *= metric->scale))
		return no_estimate(value.status == EXPR_ZERO_DIVISOR
					   ? "a divisor was zero"
					   : "the formula gives no number here");
	return (struct metric_estimate){.value = value.number,
					.low = value.number,
					.high = value.number,
					.is_over = over.status == EXPR_KNOWN && over.number != 0};
}

static void widen(struct metric_estimate *estimate, double value)
{
	estimate->low = fmin(estimate->low, value);
	estimate->high = fmax(estimate->high, value);
}

/*
 * An event with few samples or none shows no spread, yet may well have had more: about as many as
 * the upper limit of a Poisson count. The sums are in the scratch.
 */
static void allow_for_rare_event(const struct metric_tally *tally,
				 const struct bound_metric *metric, uint32_t event, double samples,
				 double most, struct metric_estimate *estimate)
{
	double sum = tally->scratch[event];

	if (samples >= RARE_SAMPLES ||
	    (recorded_event_is_read(tally->metrics->info->events.items[event]) &&
	     2 * samples >= most))
		return;
	tally->scratch[event] += (2 + 2 * sqrt(samples + 1)) *
				 (samples > 0 ? sum / samples : tally->mean_periods[event]);
	widen(estimate, value_of(metric, tally->scratch));
	tally->scratch[event] = sum;
}

static struct metric_estimate finish_estimate(const struct bound_metric *metric,
					      struct metric_estimate estimate, double margin,
					      double whole)
{
	if (!isfinite(margin))
		return no_estimate(TOO_FEW_SAMPLES);
	widen(&estimate, estimate.value - margin);
	widen(&estimate, estimate.value + margin);
	double widest = metric->level && bound_metric_is_share(metric)
				? WIDEST_SHARE_MARGIN
				: WIDEST_MARGIN * fmax(fabs(estimate.value), fabs(whole));

	/* What never happened anywhere is zero, and its interval says how surely. */
	return estimate_margin(&estimate) > widest && widest > 0
		       ? no_estimate(TOO_FEW_SAMPLES ": the interval is too wide")
		       : estimate;
}

static double jackknife_margin(const struct metric_tally *tally, const struct bound_metric *metric)
{
	size_t events = tally->metrics->event_count, filled = 0;
	double values[METRIC_BATCHES], mean = 0, squares = 0;

	for (size_t batch = 0; batch < METRIC_BATCHES; batch++) {
		size_t first = (batch + 1) * events;
		bool is_filled = false;

		for (size_t i = 0; i < events; i++)
			tally->scratch[i] = (tally->sums[i] - tally->sums[first + i]) *
					    METRIC_BATCHES / (METRIC_BATCHES - 1);
		VEC_FOREACH(event, &metric->events)
			is_filled |= tally->sums[first + *event] > 0;
		filled += is_filled;
		values[batch] = value_of(metric, tally->scratch);
		mean += values[batch] / METRIC_BATCHES;
	}
	for (size_t batch = 0; batch < METRIC_BATCHES; batch++)
		squares += (values[batch] - mean) * (values[batch] - mean);
	return t_values[filled ? filled - 1 : 0] *
	       sqrt(squares * (METRIC_BATCHES - 1) / METRIC_BATCHES);
}

struct metric_estimate metric_of_tally(const struct metric_tally *tally,
				       const struct bound_metric *metric, double whole)
{
	double most = 0;

	VEC_FOREACH(event, &metric->events)
		most = fmax(most, tally->samples[*event]);
	struct metric_estimate estimate = start_estimate(metric, tally->sums, most);

	if (estimate.reason || !metric->events.count)
		return estimate;
	memcpy(tally->scratch, tally->sums, tally->metrics->event_count * sizeof(double));
	VEC_FOREACH(event, &metric->events)
		allow_for_rare_event(tally, metric, *event, tally->samples[*event], most,
				     &estimate);
	return finish_estimate(metric, estimate, jackknife_margin(tally, metric), whole);
}

struct metric_estimate metric_of_totals(const struct metric_tally *tally,
					const struct bound_metric *metric,
					const struct period_tally *totals, double whole)
{
	double most = 0, squares = 0;

	for (size_t i = 0; i < tally->metrics->event_count; i++)
		tally->scratch[i] = (double)totals[i].period;
	VEC_FOREACH(event, &metric->events)
		most = fmax(most, (double)totals[*event].samples);
	struct metric_estimate estimate = start_estimate(metric, tally->scratch, most);

	if (estimate.reason)
		return estimate;
	VEC_FOREACH(event, &metric->events) {
		const struct period_tally *own = &totals[*event];

		allow_for_rare_event(tally, metric, *event, (double)own->samples, most, &estimate);
		tally->scratch[*event] += sqrt(own->period_squares);
		squares += pow(value_of(metric, tally->scratch) - estimate.value, 2);
		tally->scratch[*event] = (double)own->period;
	}
	return finish_estimate(metric, estimate, NORMAL_DEVIATIONS * sqrt(squares), whole);
}

int metric_decimals(const struct bound_metric *metric, double value)
{
	enum { MOST_DECIMALS = 9 };
	int decimals = value != 0 && isfinite(value) ? 2 - (int)floor(log10(fabs(value))) : 2;

	if (metric->level && bound_metric_is_share(metric))
		return 1;
	return MIN(MAX(decimals - (decimals > 2), 0), MOST_DECIMALS);
}

void out_estimate(struct out *out, const struct bound_metric *metric,
		  const struct metric_estimate *estimate)
{
	if (estimate->reason) {
		out_char(out, '-');
		return;
	}
	int decimals =
		metric_decimals(metric, fmax(fabs(estimate->value), estimate_margin(estimate)));

	out_fixed(out, estimate->value, 0, decimals);
	out_text(out, bound_metric_is_share(metric) ? "% +-" : " +-");
	out_fixed(out, estimate_margin(estimate), 0, decimals);
}
