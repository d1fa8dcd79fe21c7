#include <tacho/counters.h>

#include "api/options.h"
#include "count/counters.h"
#include "count/rows.h"

#include <inttypes.h>

#define KNOWN_FLAGS (TACHO_COUNTERS_USER_ONLY | TACHO_COUNTERS_PER_CORE_TYPE)

struct tacho_counters {
	struct notes notes;
	struct arena strings;
	struct event_names names;
	struct target target;
	struct count_plan plan;
	struct counters *open;
	struct readings at_reset, since_reset;
	struct tallies tallies;
	struct results results;

	struct tacho_counts counts;
	VEC(struct tacho_value) values;
	VEC(const struct tacho_value *) value_pointers;
};

DEFINE_AUTO(struct tacho_counters, tacho_counters_close)

static struct tacho_error *push_copy(struct tacho_counters *counters, string_vec *list,
				     const char *text)
{
	if (!text)
		return NULL;
	TRY_ALLOC(text = arena_string(&counters->strings, text));
	return VEC_PUSH(list, text);
}

static struct tacho_error *choose_target(struct tacho_counters *counters, uint64_t scope)
{
	AUTO(target_spec_free) struct target_spec spec = {.all_cpus = scope == TACHO_SCOPE_SYSTEM};
	bool thread = scope == TACHO_SCOPE_THREAD;

	if (scope > TACHO_SCOPE_SYSTEM)
		return error_hint(error_new("there is no scope %" PRIu64, scope),
				  "use TACHO_SCOPE_THREAD, _PROCESS or _SYSTEM");
	if (!spec.all_cpus) {
		const char *id =
			arena_format(&counters->strings, "%d", thread ? gettid() : getpid());

		TRY_ALLOC(id);
		TRY(VEC_PUSH(thread ? &spec.tids : &spec.pids, id));
	}
	return target_resolve(counters->names.machine, &spec, false, &counters->target);
}

static struct tacho_error *make_plan(struct tacho_counters *counters,
				     const struct tacho_counters_options *wanted)
{
	AUTO(count_request_free)
	struct count_request request = {.all_user = wanted->flags & TACHO_COUNTERS_USER_ONLY};

	TRY(push_copy(counters, &request.events, wanted->events));
	TRY(push_copy(counters, &request.metrics, wanted->metrics));
	return count_plan_make(&counters->names, &request, NULL, &counters->target,
			       &counters->plan);
}

struct tacho_error *tacho_counters_open(const struct tacho_counters_options *options,
					struct tacho_counters **counters)
{
	struct tacho_counters_options wanted = {0};

	TRY(options_copy(options, &wanted, sizeof(wanted)));
	TRY(options_check_flags(wanted.flags, KNOWN_FLAGS));

	AUTO(tacho_counters_close_p) struct tacho_counters *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->notes = (struct notes){.emit = wanted.on_note, .context = wanted.note_context};
	opened->names.notes = &opened->notes;
	TRY(machine_create(&opened->names.machine));
	TRY(choose_target(opened, wanted.scope));
	TRY(make_plan(opened, &wanted));

	struct counter_options opening = {.no_inherit = wanted.scope == TACHO_SCOPE_THREAD,
					  .notes = &opened->notes};
	struct result_options showing = {.hybrid_merge =
						 !(wanted.flags & TACHO_COUNTERS_PER_CORE_TYPE),
					 .notes = &opened->notes};

	TRY(counters_open(opened->names.machine, &opened->plan.list, &opened->target, &opening,
			  &opened->open));
	opened->tallies = (struct tallies){.list = &opened->plan.list,
					   .options = {.target = opened->plan.target}};
	TRY(results_init(&opened->plan, &showing, &opened->results));
	*counters = TAKE(opened);
	return NULL;
}

void tacho_counters_start(struct tacho_counters *counters)
{
	counters_enable(counters->open);
}

void tacho_counters_stop(struct tacho_counters *counters)
{
	counters_disable(counters->open);
}

static struct tacho_error *add_event(struct tacho_counters *counters, size_t index)
{
	struct results *results = &counters->results;
	const struct count_row *row = &results->rows.items[index];
	const struct count_value *count = results_count(results, 0, index);
	struct tacho_value value = {.name = row->name,
				    .unit = row->event->unit ? row->event->unit : "",
				    .core_type = row->core ? row->core->name : NULL};

	if (count->state == TALLY_COUNTED) {
		value.value = count->value;
		value.coverage = count->coverage;
	} else {
		TRY_ALLOC(value.missing = describe_uncounted(&results->reasons, row->name,
							     row->event, count->state));
	}
	return VEC_PUSH(&counters->values, value);
}

static struct tacho_error *add_metric(struct tacho_counters *counters, size_t index)
{
	const struct metric_column *column = &counters->results.columns.items[index];
	const struct metric_value *metric = results_metric(&counters->results, 0, index);
	struct tacho_value value = {.name = column->metric->name,
				    .unit = column->metric->unit,
				    .core_type = column->core_name,
				    .missing = metric->reason,
				    .value = metric->value,
				    .coverage = metric->coverage,
				    .is_metric = true,
				    .over_threshold = metric->threshold == THRESHOLD_OVER};

	return VEC_PUSH(&counters->values, value);
}

static struct tacho_error *list_values(struct tacho_counters *counters)
{
	counters->values.count = counters->value_pointers.count = 0;
	for (size_t i = 0; i < counters->results.rows.count; i++)
		TRY(add_event(counters, i));
	for (size_t i = 0; i < counters->results.columns.count; i++)
		TRY(add_metric(counters, i));
	VEC_FOREACH(value, &counters->values)
		TRY(VEC_PUSH(&counters->value_pointers, value));
	return NULL;
}

/* Works out `since_reset`, and moves `before` on to the present. */
static struct tacho_error *advance(struct tacho_counters *counters, struct readings *before)
{
	const struct readings *now;

	TRY(counters_read(counters->open, &now));
	return readings_advance(&counters->plan.list, now, before, &counters->since_reset);
}

static struct tacho_error *copy_baseline(const struct tacho_counters *counters,
					 struct readings *copy)
{
	copy->times = counters->at_reset.times;
	VEC_FOREACH(cell, &counters->at_reset.cells)
		TRY(VEC_PUSH(&copy->cells, *cell));
	return NULL;
}

struct tacho_error *tacho_counters_read(struct tacho_counters *counters,
					const struct tacho_counts **counts)
{
	AUTO(readings_free) struct readings baseline = {0};

	TRY(copy_baseline(counters, &baseline));
	TRY(advance(counters, &baseline));
	tallies_reset(&counters->tallies);
	TRY(tallies_add(&counters->tallies, &counters->since_reset));
	TRY(results_fill(&counters->results, &counters->tallies));
	TRY(list_values(counters));
	counters->counts = (struct tacho_counts){.count = counters->values.count,
						 .values = counters->value_pointers.items,
						 .duration = counters->since_reset.times.duration};
	*counts = &counters->counts;
	return NULL;
}

struct tacho_error *tacho_counters_reset(struct tacho_counters *counters)
{
	/* Into an empty baseline, so that a failure leaves the old one whole. */
	AUTO(readings_free) struct readings baseline = {0};

	TRY(advance(counters, &baseline));
	readings_free(&counters->at_reset);
	counters->at_reset = baseline;
	baseline = (struct readings){0};
	return NULL;
}

void tacho_counters_close(struct tacho_counters *counters)
{
	if (!counters)
		return;
	VEC_FREE(&counters->value_pointers);
	VEC_FREE(&counters->values);
	results_free(&counters->results);
	tallies_free(&counters->tallies);
	readings_free(&counters->since_reset);
	readings_free(&counters->at_reset);
	counters_close(counters->open);
	count_plan_free(&counters->plan);
	target_free(&counters->target);
	event_names_close(&counters->names);
	machine_destroy(counters->names.machine);
	arena_free(&counters->strings);
	free(counters);
}
