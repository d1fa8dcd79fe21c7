#include "profile/metrics/bound.h"

#include "base/text.h"

#include <jansson.h>
#include <math.h>

struct term_reader {
	struct bound_metric *metric;
	size_t event_count;
	int term;
};

static struct tacho_error *read_leaf(void *context, const struct expr *leaf)
{
	const struct term_reader *reader = context;
	u32_vec *events = &reader->metric->events;
	char kind = leaf->name[0];
	uint64_t index;

	if (leaf->kind != EXPR_NAME ||
	    (kind != LEAF_EVENT && kind != LEAF_PACE && kind != LEAF_TERM) ||
	    !parse_u64(leaf->name + 1, &index) ||
	    index >= (kind == LEAF_TERM ? (size_t)reader->term : reader->event_count))
		return error_new("'%s' is no event and no earlier term", leaf->name);
	((struct expr *)leaf)->number = (double)index;
	VEC_FOREACH(known, events)
		if (*known == index)
			return NULL;
	return kind == LEAF_EVENT && reader->term <= reader->metric->value
		       ? VEC_PUSH(events, (uint32_t)index)
		       : NULL;
}

static struct tacho_error *read_terms(struct bound_metrics *metrics, const json_t *terms,
				      struct bound_metric *metric)
{
	struct term_reader reader = {.metric = metric, .event_count = metrics->event_count};
	int count = (int)MIN(json_array_size(terms), BOUND_TERM_LIMIT);

	if (metric->value < 0 || metric->value >= count || metric->threshold < NO_INDEX ||
	    metric->threshold >= count)
		return error_new("its formula is missing");
	TRY_ALLOC(metric->terms = arena_array(&metrics->arena, (size_t)count, sizeof(void *)));
	for (; reader.term < count; reader.term++) {
		const char *text = json_string_value(json_array_get(terms, (size_t)reader.term));

		TRY_ALLOC(text = arena_string(&metrics->arena, text ? text : ""));
		TRY(expr_parse(&metrics->arena, text, &metric->terms[reader.term]));
		TRY(expr_visit(metric->terms[reader.term], NULL, read_leaf, &reader));
	}
	return NULL;
}

static struct tacho_error *keep_texts(struct arena *arena, struct bound_metric *metric)
{
	const char **texts[] = {&metric->name, &metric->core_type, &metric->unit, &metric->title,
				&metric->problem};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (*texts[i])
			TRY_ALLOC(*texts[i] = arena_string(arena, *texts[i]));
	TRY_ALLOC(metric->label = metric->core_type ? arena_format(arena, "%s/%s/",
								   metric->core_type, metric->name)
						    : metric->name);
	return NULL;
}

static struct tacho_error *read_metric(struct bound_metrics *metrics, json_t *entry)
{
	struct bound_metric metric = {.unit = "",
				      .scale = 1,
				      .value = NO_INDEX,
				      .threshold = NO_INDEX,
				      .parent = NO_INDEX,
				      .locator = NO_INDEX};
	json_t *terms = NULL;

	if (json_unpack(entry, "{s:s s?s s?s s?s s?s s?F s?o s?i s?i s?i s?i s?i}", "name",
			&metric.name, "core_type", &metric.core_type, "unit", &metric.unit, "title",
			&metric.title, "problem", &metric.problem, "scale", &metric.scale, "terms",
			&terms, "value", &metric.value, "threshold", &metric.threshold, "level",
			&metric.level, "parent", &metric.parent, "locator", &metric.locator) ||
	    !(metric.scale > 0) || metric.parent < NO_INDEX ||
	    metric.parent >= (int)metrics->list.count || metric.locator < NO_INDEX ||
	    metric.locator >= (int)metrics->event_count)
		return error_new("metric %zu is malformed", metrics->list.count);
	metric.useful = json_is_true(json_object_get(entry, "useful"));
	metric.stalls_only = json_is_true(json_object_get(entry, "stalls_only"));
	metric.of_parent = json_is_true(json_object_get(entry, "of_parent"));
	TRY(keep_texts(&metrics->arena, &metric));
	TRY(VEC_PUSH(&metrics->list, metric));
	struct tacho_error *error =
		metric.problem
			? NULL
			: read_terms(metrics, terms, &metrics->list.items[metrics->list.count - 1]);

	return error ? error_prefix(error, "metric %s", metric.name) : NULL;
}

struct tacho_error *bound_metrics_read(const char *text, const struct recording_info *info,
				       struct bound_metrics *metrics)
{
	json_auto_t *root = json_loads(text, 0, NULL);
	json_t *list = json_object_get(root, "metrics"), *item;
	size_t index;

	metrics->info = info;
	metrics->event_count = info->events.count;
	if (!json_is_array(list))
		return error_new("they are not the JSON that tacho writes");
	if (json_array_size(list) > BOUND_METRIC_LIMIT)
		return error_new("there are more than the limit of %d", BOUND_METRIC_LIMIT);
	TRY_ALLOC(metrics->is_auxiliary =
			  arena_array(&metrics->arena, metrics->event_count + 1, sizeof(bool)));
	json_array_foreach(json_object_get(root, "auxiliary"), index,
			   item) if ((uint64_t)json_integer_value(item) < metrics->event_count)
		metrics->is_auxiliary[json_integer_value(item)] = true;
	json_array_foreach(list, index, item) TRY(read_metric(metrics, item));
	return NULL;
}

void bound_metrics_free(struct bound_metrics *metrics)
{
	VEC_FOREACH(metric, &metrics->list)
		VEC_FREE(&metric->events);
	VEC_FREE(&metrics->list);
	arena_free(&metrics->arena);
	*metrics = (struct bound_metrics){0};
}

const struct bound_metric *bound_metric_named(const struct bound_metrics *metrics, const char *name)
{
	VEC_FOREACH(metric, &metrics->list)
		if (text_equal_nocase(metric->label, name) || text_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}

struct term_values {
	const double *sums;
	const struct expr_value *terms;
};

static struct expr_value leaf_value(void *context, const struct expr *leaf)
{
	const struct term_values *values = context;

	if (*leaf->name == LEAF_TERM)
		return values->terms[(size_t)leaf->number];
	double sum = values->sums[(size_t)leaf->number];

	if (isnan(sum) && *leaf->name == LEAF_EVENT)
		return (struct expr_value){.status = EXPR_NOT_COUNTED};
	return expr_known(isnan(sum) ? 0 : sum);
}

struct expr_value bound_metric_evaluate(const struct bound_metric *metric, int term,
					const double *sums)
{
	struct expr_value terms[BOUND_TERM_LIMIT];
	struct term_values values = {.sums = sums, .terms = terms};

	if (metric->problem || term == NO_INDEX)
		return (struct expr_value){.status = EXPR_MISSING};
	for (int i = 0; i <= term; i++)
		terms[i] = expr_evaluate(
			metric->terms[i],
			&(struct expr_resolver){.value = leaf_value, .context = &values});
	return terms[term];
}
