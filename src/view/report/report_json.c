#include "view/report/report_json.h"

#include "base/text.h"
#include "profile/histogram_table.h"
#include "table/json.h"
#include "view/report/call_graph_text.h"

enum { REPORT_FORMAT = 1 };

struct json_rows {
	struct histogram_table rows; /* first, so that this is the table's context too */
	const struct graph_style *graph;
	size_t measures; /* the first columns */
};

/* Periods that must not be added up are given only by core type. */
static struct cell known_period(const struct histogram *histogram, const struct row *row,
				int member)
{
	return member == WHOLE_VIEW && histogram->view->kind == VIEW_BY_TIME
		       ? NO_CELL
		       : MEASURE(PERIOD)->of(histogram, row, member);
}

static struct cell known_weight(const struct histogram *histogram, const struct row *row,
				int member)
{
	struct cell weight = MEASURE(WEIGHT)->of(histogram, row, member);

	return weight.count ? weight : NO_CELL;
}

static struct cell in_kernel(const struct histogram *histogram, const struct row *row,
			     UNUSED int member)
{
	return FLAG_CELL(frame_function(&histogram->profile->stream->frames, row->frame)->level ==
			 'k');
}

static struct tacho_error *list_calls(const struct json_rows *own, struct call_tree *tree,
				      struct call_node *node, struct cell_scratch *scratch,
				      struct cell *result)
{
	static const struct table_column columns[] = {
		{"symbol"}, {"overhead"}, {"samples"}, {"next"}};
	struct table *calls = TABLE_NEW(&scratch->arena, columns);

	TRY(call_tree_expand(tree, node));
	for (size_t i = 0; i < node->child_count; i++) {
		struct call_node *child = &node->children[i];
		double share = 100 * child->measure / own->rows.histogram->total;

		if (share < own->graph->threshold)
			break;
		TRY(list_calls(own, tree, child, scratch, result));
		scratch->text.length = 0;
		TRY(call_node_label(tree, child, &scratch->text));
		TRY(TABLE_ADD(calls, TEXT_CELL(out_string(&scratch->text)), PERCENT_CELL(share),
			      COUNT_CELL(child->samples), *result));
	}
	*result = TABLE_CELL(calls);
	return NULL;
}

enum metric_part { METRIC_VALUES, METRIC_INTERVALS, METRIC_REASONS, METRIC_PARTS };
static const char *const metric_parts[] = {"metrics", "metric_intervals", "metric_reasons"};

static struct tacho_error *metric_cell(const struct metric_estimate *estimate,
				       enum metric_part part, struct arena *arena,
				       struct cell *cell)
{
	*cell = part == METRIC_VALUES                        ? NUMBER_CELL(estimate->value)
		: part == METRIC_REASONS && estimate->reason ? TEXT_CELL(estimate->reason)
							     : NO_CELL;
	if (part != METRIC_INTERVALS || estimate->reason)
		return NULL;
	struct table *ends = table_of_values(arena);

	TRY(TABLE_ADD(ends, NUMBER_CELL(estimate->low)));
	*cell = TABLE_CELL(ends);
	return TABLE_ADD(ends, NUMBER_CELL(estimate->high));
}

/* An object with a member for each metric. A NULL row is all rows together. */
static struct tacho_error *list_metrics(const struct histogram *histogram, const struct row *row,
					enum metric_part part, struct arena *arena,
					struct cell *result)
{
	const struct bound_metrics *metrics = histogram->metrics->metrics;
	struct table_column *columns = arena_array(arena, metrics->list.count, sizeof(*columns));
	struct cell *cells = arena_array(arena, metrics->list.count, sizeof(*cells));
	struct table *table = table_new(arena, columns, metrics->list.count);

	TRY_ALLOC(columns && cells && table);
	for (size_t i = 0; i < metrics->list.count; i++) {
		const struct bound_metric *metric = &metrics->list.items[i];

		columns[i].name = metric->label;
		if (view_has_metric(histogram->view, metrics, metric))
			TRY(metric_cell(row_estimate(histogram, row, metric), part, arena,
					&cells[i]));
	}
	table->shape = TABLE_OF_ONE_ROW;
	*result = TABLE_CELL(table);
	return table_add(table, cells, metrics->list.count);
}

static struct tacho_error *write_whole_metrics(struct json_out *json,
					       const struct histogram *histogram)
{
	AUTO(arena_free) struct arena arena = {0};
	struct cell cell;

	for (enum metric_part part = 0; part < METRIC_PARTS; part++) {
		TRY(list_metrics(histogram, NULL, part, &arena, &cell));
		TRY(json_out_table(json, metric_parts[part], cell.table));
	}
	json_out_begin_object(json, "metric_units");
	VEC_FOREACH(metric, &histogram->metrics->metrics->list)
		json_out_string(json, metric->label, metric->unit);
	json_out_end_object(json);
	return NULL;
}

static struct tacho_error *row_cell_or_children(const struct table *table, size_t index,
						size_t column, struct cell_scratch *scratch,
						struct cell *cell)
{
	const struct json_rows *own = table->context;
	const struct histogram *histogram = own->rows.histogram;
	const struct row *row = &histogram->rows.items[index];
	const struct measure *measure = own->rows.columns.items[column].measure;

	if (measure || own->rows.columns.items[column].key)
		return histogram_table_cell(table, index, column, scratch, cell);
	for (enum metric_part part = 0; part < METRIC_PARTS; part++)
		if (table->columns[column].name == metric_parts[part])
			return list_metrics(histogram, row, part, &scratch->arena, cell);
	*cell = NO_CELL;
	if (text_equal(table->columns[column].name, "members")) {
		struct table *members = table_new(&scratch->arena, table->columns, own->measures);
		struct cell cells[MEASURE_COUNT];

		for (size_t member = 0; member < histogram->view->member_count; member++) {
			for (size_t i = 0; i < own->measures; i++)
				cells[i] = own->rows.columns.items[i].measure->of(histogram, row,
										  (int)member);
			TRY(table_add(members, cells, own->measures));
		}
		*cell = TABLE_CELL(members);
	} else if (row_prominence(histogram, row) >= own->graph->threshold) {
		AUTO(call_tree_free) struct call_tree tree = {0};

		TRY(call_tree_build(histogram, row, own->graph->direction, own->graph->key, &tree));
		TRY(list_calls(own, &tree, &tree.root, scratch, cell));
	}
	return NULL;
}

static struct tacho_error *add_column(struct json_rows *own, const char *name,
				      const struct measure *measure, const struct sort_key *key)
{
	return histogram_table_add(
		&own->rows, (struct column){.key = key, .measure = measure, .member = WHOLE_VIEW},
		(struct table_column){.name = name});
}

static struct tacho_error *write_rows(struct json_out *json, struct json_rows *own,
				      const struct histogram *histogram)
{
	static const struct measure period = {.of = known_period}, weight = {.of = known_weight},
				    kernel = {.of = in_kernel};

	histogram_table_start(&own->rows, histogram);
	own->rows.table.cell = row_cell_or_children;
	TRY(add_column(own, "overhead", MEASURE(SELF), NULL));
	if (histogram->options.children)
		TRY(add_column(own, "overhead_children", MEASURE(CHILDREN), NULL));
	if (histogram->profile->weighs_wall_time)
		TRY(add_column(own, "latency", MEASURE(LATENCY), NULL));
	if (histogram->profile->weighs_wall_time && histogram->options.children)
		TRY(add_column(own, "latency_children", MEASURE(CHILDREN_LATENCY), NULL));
	TRY(add_column(own, "samples", MEASURE(SAMPLES), NULL));
	TRY(add_column(own, "period", &period, NULL));
	TRY(add_column(own, "total_weight", &weight, NULL));
	own->measures = own->rows.columns.count;
	for (size_t i = 0; i < histogram->options.keys.count; i++) {
		const struct sort_key *key = histogram->options.keys.items[i];

		if (key == sort_key_named("symbol"))
			TRY(add_column(own, "kernel", &kernel, NULL));
		TRY(add_column(own, key->name, NULL, key));
	}
	for (size_t i = 0; histogram->metrics && i < METRIC_PARTS; i++)
		TRY(add_column(own, metric_parts[i], NULL, NULL));
	if (histogram->view->member_count > 1)
		TRY(add_column(own, "members", NULL, NULL));
	if (own->graph->shape != GRAPH_NONE)
		TRY(add_column(own, "call_graph", NULL, NULL));
	return json_out_table(json, "rows", &own->rows.table);
}

static void write_members(struct json_out *json, const struct histogram *histogram)
{
	const struct event_view *view = histogram->view;

	json_out_begin_array(json, "members");
	for (size_t i = 0; i < view->member_count; i++) {
		json_out_begin_object(json, NULL);
		json_out_string(
			json, "event",
			histogram->profile->stream->info->events.items[view->members[i].event]
				->name);
		if (view_is_merged(view))
			json_out_string(json, "pmu", view->members[i].label);
		json_out_u64(json, "samples", histogram->member_totals.items[i].samples);
		json_out_u64(json, "period", histogram->member_totals.items[i].period);
		json_out_end_object(json);
	}
	json_out_end_array(json);
}

static struct tacho_error *write_view(struct json_out *json, const struct report *report,
				      const struct event_view *view)
{
	static const char *const kinds[] = {"single", "group", "merged", "by_time"};
	AUTO(histogram_destroy_p) struct histogram *histogram = NULL;
	struct json_rows rows = {.graph = &report->graph};
	struct totals totals = {0};

	TRY(report_histogram(report, view, &histogram));
	for (size_t i = 0; i < (view_is_merged(view) ? view->member_count : 1); i++)
		totals_add(&totals, &histogram->member_totals.items[i]);
	json_out_begin_object(json, NULL);
	json_out_string(json, "name", view->name);
	json_out_string(json, "kind", kinds[view->kind]);
	if (view_explanation(view))
		json_out_string(json, "explanation", view_explanation(view));
	json_out_u64(json, "samples", totals.samples);
	if (view->kind != VIEW_BY_TIME)
		json_out_u64(json, "period", totals.period);
	write_members(json, histogram);
	if (histogram->metrics)
		TRY(write_whole_metrics(json, histogram));
	struct tacho_error *error = write_rows(json, &rows, histogram);

	histogram_table_free(&rows.rows);
	json_out_end_object(json);
	return error;
}

static void write_note(void *json, const char *text)
{
	json_out_string(json, NULL, text);
}

void json_out_trust(struct json_out *json, const struct stream *stream)
{
	const struct trust *trust = &stream->trust;

	json_out_bool(json, "truncated", reader_progress(stream->reader)->cut_short);
	json_out_u64(json, "lost_samples", trust_lost_samples(trust));
	json_out_u64(json, "unnamed_samples", trust_unnamed_samples(trust));
	json_out_begin_object(json, "stacks");
	json_out_u64(json, "whole", trust->stacks.whole);
	json_out_u64(json, "joined", trust->stacks.joined);
	json_out_u64(json, "cut", trust->stacks.cut + trust->full_callchains);
	json_out_u64(json, "stuck", trust->stacks.stuck);
	json_out_end_object(json);
	json_out_begin_array(json, "notes");
	stream_state_trust(stream, &(struct notes){.emit = write_note, .context = json});
	json_out_end_array(json);
}

struct tacho_error *json_out_report(struct json_out *json, const struct report *report)
{

	json_out_u64(json, "format", REPORT_FORMAT);
	json_out_trust(json, report->stream);
	json_out_begin_array(json, "events");
	VEC_FOREACH(view, &report->views.views)
		if (view_totals(view, report->profile).samples)
			TRY(write_view(json, report, view));
	json_out_end_array(json);
	return NULL;
}
