#include "profile/metrics/rows.h"

#include "base/text.h"
#include "profile/metrics/recorded.h"

enum { PLACE_OF_WHOLE, PLACE_OF_NOTHING };

static struct tacho_error *batch_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct sample *sample = input->resolved->sample;
	uint64_t hash =
		sample->counters.count
			? hash_mix(sample->time, sample->counters.words[0])
			: hash_mix(hash_mix(1, sample->event->index),
				   profile->events.items[sample->event->index].totals.samples);

	*value = hash_mix(hash_mix(hash, sample->time), 1) % METRIC_BATCHES;
	return NULL;
}

const struct sort_key batch_key = {
	.name = "batch", .type = &number_type, .of_sample = batch_of, .is_thread_safe = true};

const struct metric_estimate *row_estimate(const struct histogram *histogram, const struct row *row,
					   const struct bound_metric *metric)
{
	const struct metric_rows *rows = histogram->metrics;
	size_t place = row ? MAX(rows->places.items[row->id], PLACE_OF_NOTHING) : PLACE_OF_WHOLE;

	return &rows->estimates.items[place * rows->metrics->list.count +
				      (size_t)(metric - rows->metrics->list.items)];
}

static int decimals_of(const struct histogram *histogram, const struct bound_metric *metric)
{
	return metric_decimals(metric, row_estimate(histogram, NULL, metric)->value);
}

static struct cell value_of(const void *metric, const struct histogram *histogram,
			    const struct row *row)
{
	return NUMBER_CELL(row_estimate(histogram, row, metric)->value,
			   .decimals = decimals_of(histogram, metric),
			   .suffix = bound_metric_is_share(metric) ? "%" : NULL);
}

static struct cell margin_of(const void *metric, const struct histogram *histogram,
			     const struct row *row)
{
	const struct metric_estimate *estimate = row_estimate(histogram, row, metric);

	return estimate->reason ? NO_CELL
				: NUMBER_CELL(estimate_margin(estimate),
					      .decimals = decimals_of(histogram, metric));
}

static struct cell worst_of(const void *root, const struct histogram *histogram,
			    const struct row *row)
{
	const struct bound_metric *worst =
		row_worst_share(histogram, row, ((const struct bound_metric *)root)->core_type);

	return TEXT_CELL(!worst                                         ? NULL
			 : row_estimate(histogram, row, worst)->is_over ? worst->name
									: "none");
}

static bool is_root(const struct bound_metric *metric, const char *core_type)
{
	return metric->level == 1 && metric->parent == NO_INDEX &&
	       bound_metric_is_in_tree(metric, core_type);
}

/* Only a whole top level has a worst share. */
static bool ends_top_level(const struct bound_metrics *metrics, const struct bound_metric *last)
{
	enum { LEAST_ROOTS = 3 };
	size_t roots = 0;

	VEC_FOREACH(metric, &metrics->list) {
		if (is_root(metric, last->core_type) && metric > last)
			return false;
		roots += is_root(metric, last->core_type);
	}
	return is_root(last, last->core_type) && roots >= LEAST_ROOTS;
}

struct tacho_error *metric_columns_make(struct metric_columns *columns)
{
	struct bound_metrics *metrics = &columns->metrics;

	if (!metrics->list.count)
		return NULL;
	struct measure *next = columns->measures =
		arena_array(&metrics->arena, 3 * metrics->list.count, sizeof(*next));

	TRY_ALLOC(next);
	columns->worsts = next + 2 * metrics->list.count;
	VEC_FOREACH(metric, &metrics->list) {
		if (ends_top_level(metrics, metric))
			columns->worsts[metric - metrics->list.items] =
				(struct measure){.header = "Worst",
						 .of_context = worst_of,
						 .context = metric,
						 .group = metric->core_type};
		*next++ = (struct measure){.name = metric->label,
					   .header = metric->name,
					   .group = metric->core_type,
					   .of_context = value_of,
					   .context = metric};
		*next++ = (struct measure){.header = "+-",
					   .group = metric->core_type,
					   .of_context = margin_of,
					   .context = metric};
	}
	return NULL;
}

void metric_columns_free(struct metric_columns *columns)
{
	bound_metrics_free(&columns->metrics);
	columns->measures = NULL;
}

void metric_rows_destroy(struct metric_rows *rows)
{
	if (!rows)
		return;
	histogram_destroy(rows->histogram);
	free((void *)rows->every_event.members);
	VEC_FREE(&rows->first_occurrences);
	metric_tally_free(&rows->tally);
	VEC_FREE(&rows->estimates);
	VEC_FREE(&rows->places);
	free(rows);
}

void metric_rows_add_bucket(struct metric_rows *rows, uint32_t index)
{
	struct bucket bucket = profile_bucket(rows->histogram->profile, index);

	metric_tally_add(&rows->tally, bucket.event,
			 packed_number_at(bucket.values, rows->batch_place), &bucket.totals);
}

uint32_t metric_rows_first_occurrence(const struct histogram *histogram, const struct row *row)
{
	const struct metric_rows *rows = histogram->metrics;
	struct interned key = row_key(histogram, row);
	uint32_t id;

	return intern_find(&rows->histogram->row_keys, key.bytes, key.size, &id)
		       ? rows->first_occurrences.items[id]
		       : 0;
}

static struct tacho_error *group_every_event(struct metric_rows *rows,
					     const struct histogram *histogram)
{
	struct histogram_options options = histogram->options;
	struct view_member *members = calloc(rows->metrics->event_count + 1, sizeof(*members));

	TRY_ALLOC(members);
	rows->every_event = (struct event_view){
		.kind = VIEW_GROUP, .members = members, .member_count = rows->metrics->event_count};
	for (size_t i = 0; i < rows->metrics->event_count; i++)
		members[i].event = i;
	options.keeps_stacks = true;
	TRY(histogram_build(histogram->profile, &rows->every_event, &options, &rows->histogram));
	TRY(VEC_EXTEND_TO(&rows->first_occurrences, rows->histogram->rows.count));
	VEC_FOREACH(row, &rows->histogram->rows)
		rows->first_occurrences.items[row->id] = row->first_occurrence;
	return NULL;
}

/* Appends the tally's estimates, unless no metric has enough samples, and empties it. */
static struct tacho_error *add_estimates(struct metric_rows *rows, uint32_t *place)
{
	size_t count = rows->metrics->list.count, first = rows->estimates.count;
	bool tells_more = first <= PLACE_OF_NOTHING * count;

	TRY(VEC_EXTEND_TO(&rows->estimates, first + count));
	for (size_t i = 0; i < count; i++) {
		struct metric_estimate *estimates = rows->estimates.items;

		estimates[first + i] = metric_of_tally(&rows->tally, &rows->metrics->list.items[i],
						       first ? estimates[i].value : 0);
		tells_more = tells_more || estimates[first + i].reason !=
						   estimates[PLACE_OF_NOTHING * count + i].reason;
	}
	metric_tally_clear(&rows->tally);
	*place = tells_more ? (uint32_t)(first / MAX(count, 1)) : PLACE_OF_NOTHING;
	rows->estimates.count = tells_more ? first + count : first;
	return NULL;
}

struct tacho_error *histogram_estimate_metrics(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	uint32_t place;

	if (!profile->metrics || !profile->metrics->list.count)
		return NULL;
	metric_rows_destroy(histogram->metrics);
	struct metric_rows *rows = histogram->metrics = calloc(1, sizeof(*rows));

	TRY_ALLOC(rows);
	rows->metrics = profile->metrics;
	rows->batch_place = (size_t)key_list_find(&profile->keys, &batch_key);
	TRY(metric_tally_init(&rows->tally, rows->metrics, profile));
	TRY(group_every_event(rows, histogram));
	const struct occurrence *occurrences = rows->histogram->occurrences.items;

	VEC_FOREACH(occurrence, &rows->histogram->occurrences)
		if (occurrence->is_self)
			metric_rows_add_bucket(rows, occurrence->bucket);
	TRY(add_estimates(rows, &place));
	TRY(add_estimates(rows, &place));
	TRY(VEC_EXTEND_TO(&rows->places, histogram->row_keys.keys.count));
	VEC_FOREACH(row, &histogram->rows) {
		for (uint32_t next = metric_rows_first_occurrence(histogram, row); next;
		     next = occurrences[next - 1].next)
			metric_rows_add_bucket(rows, occurrences[next - 1].bucket);
		TRY(add_estimates(rows, &rows->places.items[row->id]));
	}
	return NULL;
}

bool view_has_metric(const struct event_view *view, const struct bound_metrics *metrics,
		     const struct bound_metric *metric)
{
	for (size_t i = 0; i < view->member_count; i++)
		if (recorded_event_suits(metrics->info,
					 metrics->info->events.items[view->members[i].event],
					 metric->core_type))
			return true;
	return false;
}

static const struct bound_metric *largest_loss(const struct histogram *histogram,
					       const struct row *row, const char *core_type,
					       int parent, bool only_over)
{
	const struct bound_metric *best = NULL;

	VEC_FOREACH(metric, &histogram->metrics->metrics->list) {
		const struct metric_estimate *estimate = row_estimate(histogram, row, metric);

		if (metric->parent != parent || metric->useful ||
		    !bound_metric_is_in_tree(metric, core_type) || estimate->reason ||
		    (only_over && !estimate->is_over))
			continue;
		if (!best || estimate->value > row_estimate(histogram, row, best)->value)
			best = metric;
	}
	return best;
}

const struct bound_metric *row_worst_share(const struct histogram *histogram, const struct row *row,
					   const char *core_type)
{
	const struct bound_metric *first = histogram->metrics->metrics->list.items, *worst = NULL;

	VEC_FOREACH(metric, &histogram->metrics->metrics->list)
		if (is_root(metric, core_type) && !metric->problem &&
		    row_estimate(histogram, row, metric)->reason)
			return NULL;
	for (const struct bound_metric *next =
		     largest_loss(histogram, row, core_type, NO_INDEX, true);
	     next; next = largest_loss(histogram, row, core_type, (int)(next - first), true))
		worst = next;
	return worst ? worst : largest_loss(histogram, row, core_type, NO_INDEX, false);
}
