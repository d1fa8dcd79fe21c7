#include "profile/layout.h"

#include "base/text.h"

static void add_column(struct column *columns, size_t *count, struct column column)
{
	for (size_t i = 0; i < *count; i++)
		if (columns[i].measure == column.measure && columns[i].key == column.key)
			return;
	column.member = WHOLE_VIEW;
	columns[(*count)++] = column;
}

static void add_number_if(struct layout *layout, bool wanted, const struct measure *measure)
{
	if (wanted)
		add_column(layout->fields, &layout->field_count,
			   (struct column){.measure = measure});
}

static struct tacho_error *require_fields(const struct recording_info *info,
					  const struct sort_key *key)
{
	VEC_FOREACH(event, &info->events)
		if (!key->needs || (*event)->attr.sample_type & key->needs)
			return NULL;
	return error_hint(
		error_new("the recording's samples do not hold what the key '%s' needs", key->name),
		"record with %s", key->record_flag);
}

/* With no measure if there is no such metric. */
static struct tacho_error *find_metric(const struct layout *layout, const char *name,
				       struct column *column)
{
	enum { NAMED_LIMIT = FIELD_LIMIT - SORT_KEY_LIMIT - MEASURE_COUNT };
	const struct bound_metrics *metrics = &layout->metrics->metrics;
	const struct bound_metric *metric = bound_metric_named(metrics, name);
	size_t named = 0;

	for (size_t i = 0; i < layout->field_count; i++)
		named += layout->fields[i].measure && !layout->fields[i].measure->of;
	if (metric && named == NAMED_LIMIT)
		return error_new("more than the limit of %d metrics are named as fields",
				 NAMED_LIMIT);
	column->measure =
		metric ? &layout->metrics->measures[2 * (metric - metrics->list.items)] : NULL;
	return NULL;
}

/* Shows each of the list's columns. With `orders`, they also order the rows. */
static struct tacho_error *add_list(struct layout *layout, const char *list, struct stream *stream,
				    bool orders)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};

	TRY(text_split(&arena, list + (*list == '+'), ", ", &names));
	VEC_FOREACH(name, &names) {
		struct column column = {.measure = measure_named(*name)};

		for (size_t i = 0; i < layout->keys.count; i++)
			if (text_equal(layout->keys.items[i]->name, *name))
				column.key = layout->keys.items[i];
		if (!column.measure && !column.key && layout->metrics && !sort_key_named(*name))
			TRY(find_metric(layout, *name, &column));
		if (!column.measure && !column.key) {
			TRY(sort_key_find(stream, *name, &column.key));
			TRY(require_fields(stream->info, column.key));
			TRY(key_list_add(&layout->keys, column.key));
		}
		if (column.measure == MEASURE(CHILDREN) && !layout->children)
			continue;
		add_column(layout->fields, &layout->field_count, column);
		/* Among sort keys only numbers order the rows, and time, which is read in sequence.
		 */
		if (orders || !column.key || text_equal(column.key->name, "time"))
			add_column(layout->order, &layout->order_count, column);
	}
	return NULL;
}

struct tacho_error *layout_parse(const struct layout_options *options, struct stream *stream,
				 struct layout *layout)
{
	bool exact_fields = options->fields && *options->fields != '+';
	bool exact_sort = options->sort && *options->sort != '+';

	*layout = (struct layout){.children = options->children,
				  .metrics = options->metrics,
				  .adds_metrics = options->metrics && !exact_fields};
	if (options->ordering_member >= MAX(stream->info->events.count, 1))
		return error_new(
			"--group-sort-idx: the events are counted from 0, and there are only %zu",
			stream->info->events.count);
	if (exact_fields)
		TRY(add_list(layout, options->fields, stream, !options->sort));
	if (options->sort)
		layout->order_count = 0;
	add_number_if(layout, !exact_fields && options->latency && options->children,
		      MEASURE(CHILDREN_LATENCY));
	add_number_if(layout, !exact_fields && options->latency, MEASURE(LATENCY));
	add_number_if(layout, !exact_fields && options->children, MEASURE(CHILDREN));
	add_number_if(layout, !exact_fields, MEASURE(SELF));
	add_number_if(layout, options->modes, MEASURE(KERNEL));
	add_number_if(layout, options->modes, MEASURE(USER));
	add_number_if(layout, options->samples, MEASURE(SAMPLES));
	add_number_if(layout, options->period, MEASURE(PERIOD));
	if (options->fields && !exact_fields) {
		TRY(add_list(layout, options->fields, stream, false));
		layout->order_count = 0;
	}
	if (!exact_sort && (!exact_fields || options->sort || !layout->keys.count))
		TRY(add_list(layout, options->default_sort, stream, false));
	if (options->sort)
		TRY(add_list(layout, options->sort, stream, false));
	if (stream->options.shape.parent)
		TRY(add_list(layout, "parent", stream, false));
	if (options->ordering_member) {
		layout->order_count = MIN(layout->order_count + 1, FIELD_LIMIT);
		memmove(layout->order + 1, layout->order,
			(layout->order_count - 1) * sizeof(*layout->order));
		layout->order[0] = (struct column){.measure = MEASURE(CHILDREN),
						   .member = (int)options->ordering_member};
	}
	if (options->latency && !layout->order_count)
		add_column(layout->order, &layout->order_count,
			   (struct column){.measure = options->children ? MEASURE(CHILDREN_LATENCY)
									: MEASURE(LATENCY)});
	return NULL;
}

void layout_hide_key(struct layout *layout, const struct sort_key *key)
{
	size_t kept = 0;

	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].key != key)
			layout->fields[kept++] = layout->fields[i];
	layout->field_count = kept;
}

bool layout_needs_stacks(const struct layout *layout, const struct stream *stream)
{
	return reshape_needs_stacks(&stream->options.shape) ||
	       key_list_find(&layout->keys, sort_key_named("parent")) >= 0;
}

enum frame_detail layout_detail(const struct layout *layout)
{
	return key_list_needs_addresses(&layout->keys) ? DETAIL_ADDRESS : DETAIL_FUNCTION;
}

static struct tacho_error *add_measure(column_vec *columns, const struct measure *measure)
{
	return VEC_PUSH(columns, (struct column){.measure = measure, .member = WHOLE_VIEW});
}

/* Of a top-down tree, the top level and the worst share below it. */
static struct tacho_error *add_metrics(const struct layout *layout, const struct event_view *view,
				       column_vec *columns)
{
	const struct bound_metrics *metrics = &layout->metrics->metrics;

	for (size_t i = 0; i < metrics->list.count; i++) {
		const struct bound_metric *metric = &metrics->list.items[i];
		const struct measure *value = &layout->metrics->measures[2 * i];
		bool is_shown = metric->parent == NO_INDEX && !metric->problem;

		if (!view_has_metric(view, metrics, metric))
			continue;
		for (size_t field = 0; field < layout->field_count; field++)
			is_shown &= layout->fields[field].measure != value;
		for (size_t part = 0; is_shown && part < 2; part++)
			TRY(add_measure(columns, value + part));
		if (layout->metrics->worsts[i].header)
			TRY(add_measure(columns, &layout->metrics->worsts[i]));
	}
	return NULL;
}

struct tacho_error *layout_columns(const struct layout *layout, const struct event_view *view,
				   column_vec *columns)
{
	const struct measure *with_parts = MEASURE(CHILDREN);
	bool metrics_are_due = layout->adds_metrics;

	for (size_t i = 0; i < layout->field_count; i++)
		with_parts =
			layout->fields[i].measure == MEASURE(SELF) ? MEASURE(SELF) : with_parts;
	for (size_t i = 0; i < layout->field_count; i++) {
		struct column column = layout->fields[i];

		if (column.key && metrics_are_due)
			TRY(add_metrics(layout, view, columns));
		metrics_are_due &= !column.key;
		if (column.measure && !column.measure->of) {
			TRY(add_measure(columns, column.measure));
			TRY(add_measure(columns, column.measure + 1));
			continue;
		}
		/* Periods that must not be added up are shown only by core type. */
		bool by_member = column.measure &&
				 (view->kind == VIEW_GROUP || (view->kind == VIEW_BY_TIME &&
							       column.measure == MEASURE(PERIOD)));
		bool with_members = view_is_merged(view) && column.measure == with_parts;

		if (!by_member)
			TRY(VEC_PUSH(columns, column));
		for (column.member = 0;
		     (by_member || with_members) && (size_t)column.member < view->member_count;
		     column.member++)
			TRY(VEC_PUSH(columns, column));
	}
	return metrics_are_due ? add_metrics(layout, view, columns) : NULL;
}

const char *column_header(const struct histogram *histogram, const struct column *column)
{
	const struct event_view *view = histogram->view;
	bool is_self = column->measure == MEASURE(SELF);

	if (column->key)
		return column->key->header;
	if (column->member != WHOLE_VIEW && view_is_merged(view))
		return view->members[column->member].label;
	if ((is_self || column->measure == MEASURE(INSTRUCTIONS)) && histogram->options.children)
		return "Self";
	return is_self && view->kind == VIEW_BY_TIME ? "Time" : column->measure->header;
}
