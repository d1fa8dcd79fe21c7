#include "count/results.h"

#include "base/text.h"
#include "count/rows.h"

#include <math.h>

void results_free(struct results *results)
{
	VEC_FOREACH(row, &results->rows)
		VEC_FREE(&row->events);
	VEC_FREE(&results->rows);
	VEC_FREE(&results->columns);
	VEC_FREE(&results->counts);
	VEC_FREE(&results->metrics);
	VEC_FREE(&results->row_of_event);
	arena_free(&results->names);
	arena_free(&results->reasons);
}

/* An input on several boxes, if those count all of the metric's events. Otherwise NULL. */
static const struct metric_input *shared_boxes(const struct metric_set *set,
					       const struct metric_instance *instance)
{
	const struct event *pool = set->pool.events.items;
	const struct metric_input *shared = NULL;

	VEC_FOREACH(index, &instance->inputs) {
		const struct metric_input *input = &set->inputs.items[*index];

		if (pool[input->first].tool)
			continue;
		shared = shared ? shared : input;
		if (input->count < 2 || input->count != shared->count)
			return NULL;
		for (size_t box = 0; box < input->count; box++)
			if (!pool[input->first + box].pmu ||
			    pool[input->first + box].pmu != pool[shared->first + box].pmu)
				return NULL;
	}
	return shared;
}

static struct tacho_error *add_columns(struct results *results,
				       const struct metric_instance *instance, size_t shift)
{
	const struct count_plan *plan = results->plan;
	const struct metric_set *set = &plan->metrics;
	struct metric_column column = {.metric = instance->node->metric,
				       .core_name = instance->core_name,
				       .in_tree = instance->in_tree,
				       .instance = instance,
				       .shift = shift};
	const struct metric_input *boxes = results->options.no_merge && !column_is_drawn(&column)
						   ? shared_boxes(set, instance)
						   : NULL;

	if (instance->inputs.count)
		column.cgroup =
			plan->list.events
				.items[shift + metric_event_index(set, instance,
								  instance->inputs.items[0], 0)]
				.cgroup;
	if (!boxes)
		return VEC_PUSH(&results->columns, column);
	for (column.of_one_box = true; column.box < boxes->count; column.box++) {
		column.core_name = set->pool.events.items[boxes->first + column.box].pmu->name;
		TRY(VEC_PUSH(&results->columns, column));
	}
	return NULL;
}

struct tacho_error *results_init(struct count_plan *plan, const struct result_options *options,
				 struct results *results)
{
	*results = (struct results){.plan = plan, .options = *options};
	TRY(lay_out_rows(results));
	if (options->figures)
		TRY(lay_out_figures(results));
	for (size_t copy = 0; copy < plan->copies; copy++)
		VEC_FOREACH(instance, &plan->metrics.instances)
			TRY(add_columns(results, instance, copy * plan->copy_size));
	return NULL;
}

static double coverage_of(double running, double enabled)
{
	return enabled > 0 ? MIN(running / enabled, 1) : 1;
}

static struct count_value sum_row(const struct results *results, size_t bucket,
				  const struct count_row *row)
{
	struct count_value sum = {0};
	double enabled = 0, variance = 0;
	bool starved = false;

	VEC_FOREACH(index, &row->events) {
		const struct event *event = &results->plan->list.events.items[*index];
		const struct tally *tally = tallies_at(results->tallies, *index, bucket);

		sum.state = MAX(sum.state, tally->state);
		starved |= tally->state == TALLY_STARVED;
		sum.value += tally->value.mean * event->scale;
		variance += pow(average_error(&tally->value) * event->scale, 2);
		sum.runtime += tally->running;
		enabled += tally->enabled;
		sum.residency += tally->residency;
		sum.counters = event_is_on(event, PMU_CORE) ? sum.counters + tally->counters
							    : MAX(sum.counters, tally->counters);
	}
	/* A sum that lacks a part would pass for the whole. */
	if (starved)
		sum.state = TALLY_STARVED;
	sum.error = sum.value > 0 ? sqrt(variance) / sum.value : 0;
	sum.coverage = coverage_of(sum.runtime, enabled);
	return sum;
}

const char *describe_uncounted(struct arena *arena, const char *name, const struct event *event,
			       enum tally_state state)
{
	static const char *const causes[] = {
		[TALLY_ABSENT] = "is not counted on these CPUs",
		[TALLY_UNSUPPORTED] = "is not supported on this machine",
		[TALLY_IDLE] = "never ran: it was disabled, or its tasks slept",
		[TALLY_ELSEWHERE] = "never ran: the tasks stayed on other core types",
		[TALLY_STARVED] = "never ran: it got no counter",
		[TALLY_COUNTED] = "has no count",
	};

	if (event && event->forbidden)
		return arena_format(arena, "this user may not count the event %s", name);
	return arena_format(arena, "the event %s %s", name, causes[state]);
}

/* One metric in one bucket. */
struct bucket_evaluation {
	struct results *results;
	const struct metric_column *column;
	size_t bucket;
	double residency;
};

/* NULL for an input that nothing counts. */
static const struct tally *input_tally(const struct bucket_evaluation *evaluation, uint32_t input,
				       size_t box)
{
	const struct metric_column *column = evaluation->column;
	size_t index = metric_event_index(&evaluation->results->plan->metrics, column->instance,
					  input, box);

	return index == SIZE_MAX ? NULL
				 : tallies_at(evaluation->results->tallies, column->shift + index,
					      evaluation->bucket);
}

/* The input's boxes added up, in the state of the worst of those that this bucket has. */
static struct tally input_total(const struct bucket_evaluation *evaluation, uint32_t input)
{
	const struct metric_column *column = evaluation->column;
	size_t boxes = evaluation->results->plan->metrics.inputs.items[input].count;
	struct tally total = {.state = TALLY_ABSENT};

	for (size_t box = 0; box < boxes; box++) {
		const struct tally *tally = input_tally(evaluation, input, box);

		if (!tally || tally->state == TALLY_ABSENT ||
		    (column->of_one_box && boxes > 1 && box != column->box))
			continue;
		total.state =
			total.state == TALLY_ABSENT ? tally->state : MIN(total.state, tally->state);
		total.value.mean += tally->value.mean;
		total.running += tally->running;
		total.enabled += tally->enabled;
		total.residency = tally->residency;
		total.counters += tally->counters;
	}
	return total;
}

static struct expr_value count_input(void *context, uint32_t input, bool cpus)
{
	const struct bucket_evaluation *evaluation = context;
	const struct event *event = metric_input_event(&evaluation->results->plan->metrics, input);
	struct tally total = input_total(evaluation, input);

	if (total.state != TALLY_COUNTED)
		return (struct expr_value){.status = EXPR_NOT_COUNTED};
	if (cpus)
		return expr_known(total.counters);
	/* Formulas take times in seconds. A core type's events go with its own share of the clock.
	 */
	double factor = tool_is_time(event->tool)      ? 1.0 / NS_PER_SECOND
			: event_is_clock(&event->attr) ? evaluation->residency
						       : 1;
	return (struct expr_value){.number = total.value.mean * factor,
				   .coverage = coverage_of(total.running, total.enabled)};
}

static const char *explain_absence(const struct bucket_evaluation *evaluation,
				   struct expr_value value)
{
	enum { QUOTE_LIMIT = 100 };
	const struct metric_set *set = &evaluation->results->plan->metrics;
	struct arena *arena = &evaluation->results->reasons;
	const struct expr *culprit = value.culprit;

	if (value.status == EXPR_MISSING)
		return metric_binding(set, culprit)->problem;
	if (value.status == EXPR_NOT_COUNTED) {
		uint32_t input = metric_binding(set, culprit)->input;
		size_t index = metric_event_index(set, evaluation->column->instance, input, 0);

		return describe_uncounted(
			arena, culprit->name,
			index == SIZE_MAX ? NULL
					  : &evaluation->results->plan->list.events.items[index],
			input_total(evaluation, input).state);
	}
	if (value.status != EXPR_ZERO_DIVISOR)
		return "the formula gives no number here";
	if (culprit->kind == EXPR_NAME)
		return arena_format(arena, "%s was zero in a divisor", culprit->name);
	return arena_format(
		arena, "%.*s%s was zero in a divisor", (int)MIN(culprit->length, QUOTE_LIMIT),
		culprit->formula + culprit->start, culprit->length > QUOTE_LIMIT ? "..." : "");
}

/* A metric has no place on the CPUs of another core type, nor on those without its PMU. */
static bool applies(struct bucket_evaluation *evaluation)
{
	const struct metric_set *set = &evaluation->results->plan->metrics;
	const struct metric_instance *instance = evaluation->column->instance;
	bool counts_here = false, counts = false;

	VEC_FOREACH(input, &instance->inputs) {
		const struct event *event = metric_input_event(set, *input);
		struct tally total = input_total(evaluation, *input);

		if (event_is_on(event, PMU_CORE) && instance->core_name) {
			evaluation->residency = total.residency;
			return total.state != TALLY_ABSENT ||
			       evaluation->results->tallies->buckets.count == 1;
		}
		counts |= !event->tool;
		counts_here |= !event->tool && total.state != TALLY_ABSENT;
	}
	return counts_here || !counts || evaluation->results->tallies->buckets.count == 1;
}

/* The free line of one of its events that was counted just as long, so that one share fits both. */
static size_t choose_row(const struct bucket_evaluation *evaluation,
			 const struct metric_value *value, bool *taken)
{
	static const double same = 1e-9;
	const struct results *results = evaluation->results;
	const struct metric_column *column = evaluation->column;

	if (value->reason || (results->options.draw_apart && column_is_drawn(column)))
		return NO_ROW;
	VEC_FOREACH(input, &column->instance->inputs) {
		size_t boxes = results->plan->metrics.inputs.items[*input].count;
		size_t index = column->shift + metric_event_index(&results->plan->metrics,
								  column->instance, *input,
								  boxes > 1 ? column->box : 0);
		size_t row = results->row_of_event.items[index];
		const struct count_value *count = results_count(results, evaluation->bucket, row);
		const struct event *event = results->rows.items[row].event;

		/* A sum over boxes beside one of them would pass for that one's. */
		if (!column->of_one_box && results->rows.items[row].events.count < boxes)
			continue;
		if (!taken[row] && !event->tool && !event->per_core &&
		    count->state == TALLY_COUNTED &&
		    fabs(count->coverage - value->coverage) < same &&
		    (!column->instance->core_name || results->rows.items[row].core)) {
			taken[row] = true;
			return row;
		}
	}
	return NO_ROW;
}

static struct tacho_error *compute_metric(struct bucket_evaluation evaluation, bool *taken,
					  struct metric_value *value)
{
	struct metric_set *set = &evaluation.results->plan->metrics;
	const struct metric_node *node = evaluation.column->instance->node;
	struct input_source source = {.count = count_input,
				      .context = &evaluation,
				      .one_box = evaluation.column->of_one_box};

	*value = (struct metric_value){.applies = applies(&evaluation)};

	struct expr_value result = metric_evaluate(set, node->formula, &source);
	if (result.status == EXPR_KNOWN && !isfinite(result.number * node->metric->scale))
		result.status = EXPR_UNDEFINED;
	if (result.status != EXPR_KNOWN) {
		TRY_ALLOC(value->reason = explain_absence(&evaluation, result));
	} else {
		value->value = result.number * node->metric->scale;
		value->coverage = result.coverage;
	}
	if (node->threshold && !value->reason) {
		result = metric_evaluate(set, node->threshold, &source);
		value->threshold = result.status != EXPR_KNOWN ? THRESHOLD_UNKNOWN
				   : result.number != 0        ? THRESHOLD_OVER
							       : THRESHOLD_WITHIN;
	}
	value->row = choose_row(&evaluation, value, taken);
	return NULL;
}

bool metric_is_share(const struct catalog_metric *metric)
{
	return *metric->unit == '%' || text_starts_with(metric->unit, "percent");
}

static struct tacho_error *fill_bucket(struct results *results, size_t bucket)
{
	static const double rounding = 1e-9;
	AUTO_FREE bool *taken = calloc(results->rows.count + 1, sizeof(*taken));

	TRY_ALLOC(taken);
	for (size_t row = 0; row < results->rows.count; row++)
		*results_count(results, bucket, row) =
			sum_row(results, bucket, &results->rows.items[row]);
	for (size_t i = 0; i < results->columns.count; i++) {
		const struct metric_column *column = &results->columns.items[i];
		struct metric_value *value = results_metric(results, bucket, i);

		if (column->instance) {
			TRY(compute_metric((struct bucket_evaluation){.results = results,
								      .column = column,
								      .bucket = bucket,
								      .residency = 1},
					   taken, value));
		} else {
			TRY(compute_figure(results, bucket, column, value));
			taken[column->row] = true;
		}
		value->out_of_range = !value->reason && metric_is_share(column->metric) &&
				      (value->value < -rounding || value->value > 100 + rounding);
	}
	return NULL;
}

struct tacho_error *results_fill(struct results *results, const struct tallies *tallies)
{
	results->tallies = tallies;
	arena_free(&results->reasons);
	TRY(VEC_EXTEND_TO(&results->counts, tallies->buckets.count * results->rows.count));
	TRY(VEC_EXTEND_TO(&results->metrics, tallies->buckets.count * results->columns.count));
	for (size_t bucket = 0; bucket < tallies->buckets.count; bucket++)
		TRY(fill_bucket(results, bucket));
	return NULL;
}
