#include "view/metrics/topdown_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"
#include "table/text.h"

enum { FUNCTIONS_SHOWN = 12, LINES_SHOWN = 5, NAME_WIDTH = 30, NODE_WIDTH = 42, BAR_WIDTH = 20 };

/* One core type's part of the report. */
struct topdown_printer {
	struct out *out;
	const struct report *report;
	const struct bound_metrics *metrics;
	const char *core_type;
	struct view_member pace;
	struct event_view view;
	struct histogram *histogram;
	VEC(const struct bound_metric *) bottlenecks; /* the whole's and the functions' */
	struct arena arena;
	struct out text;
};

static void printer_free(struct topdown_printer *printer)
{
	histogram_destroy(printer->histogram);
	VEC_FREE(&printer->bottlenecks);
	arena_free(&printer->arena);
	out_free(&printer->text);
}

static bool is_child(const struct topdown_printer *printer, const struct bound_metric *metric,
		     int parent)
{
	return bound_metric_is_in_tree(metric, printer->core_type) && metric->parent == parent;
}

static const char *title_of(const struct bound_metric *metric)
{
	return metric->title ? metric->title : metric->name;
}

static const struct bound_metric *parent_of(const struct topdown_printer *printer,
					    const struct bound_metric *metric)
{
	return metric->parent == NO_INDEX ? NULL : &printer->metrics->list.items[metric->parent];
}

static const char *take_text(struct topdown_printer *printer)
{
	const char *text = arena_string(&printer->arena, out_string(&printer->text));

	printer->text.length = 0;
	return text;
}

static void print_branches(struct topdown_printer *printer, int parent, int depth)
{
	struct out *out = printer->out;

	VEC_FOREACH(metric, &printer->metrics->list) {
		const struct metric_estimate *estimate =
			row_estimate(printer->histogram, NULL, metric);

		if (!is_child(printer, metric, parent))
			continue;
		out_repeat(out, ' ', 2L * depth);
		out_terminal_text(out, metric->name, MIN(2 * depth - NODE_WIDTH, 0));
		if (estimate->reason) {
			out_text(out, " no value: ");
			out_terminal_text(out, estimate->reason, 0);
		} else {
			long filled = lround(MAX(MIN(estimate->value, 100), 0) * BAR_WIDTH / 100);

			out_fixed(out, estimate->value, 6, 1);
			out_text(out, bound_metric_is_share(metric) ? "% +-" : "  +-");
			out_fixed(out, estimate_margin(estimate), -5, 1);
			out_repeat(out, '#', filled);
			out_repeat(out, '.', BAR_WIDTH - filled);
			out_text(out, metric->of_parent ? "  of its parent" : "");
			out_text(out, estimate->is_over ? "  <== over threshold" : "");
		}
		out_char(out, '\n');
		if (depth == 1 || estimate->is_over)
			print_branches(printer, (int)(metric - printer->metrics->list.items),
				       depth + 1);
	}
}

static void name_share(const struct topdown_printer *printer, const char *before,
		       const struct bound_metric *metric)
{
	out_text(printer->out, before);
	out_terminal_text(printer->out, title_of(metric), 0);
	out_text(printer->out, " (");
	if (metric->title) {
		out_terminal_text(printer->out, metric->name, 0);
		out_text(printer->out, ", ");
	}
	out_estimate(printer->out, metric, row_estimate(printer->histogram, NULL, metric));
	out_text(printer->out, metric->of_parent ? " of its parent)" : ")");
}

static struct tacho_error *print_verdict(struct topdown_printer *printer)
{
	const struct bound_metric *worst =
		row_worst_share(printer->histogram, NULL, printer->core_type);
	const struct bound_metric *top = worst;
	bool stalls_only = false, incomplete = false, doubtful = false;
	struct out *out = printer->out;

	VEC_FOREACH(metric, &printer->metrics->list) {
		const struct metric_estimate *estimate =
			row_estimate(printer->histogram, NULL, metric);

		if (!is_child(printer, metric, NO_INDEX))
			continue;
		stalls_only |= metric->stalls_only;
		incomplete |= estimate->reason != NULL;
		doubtful |= estimate->high < -1 || estimate->low > 101;
	}
	out_text(out, stalls_only ? "\nStalled cycles, as shares of all cycles"
				  : "\nTop-down, as shares of pipeline slots");
	out_text(out, printer->core_type ? ", on " : "");
	out_terminal_text(out, printer->core_type ? printer->core_type : "", 0);
	out_text(out, " (+- is the 95% interval):\n");
	print_branches(printer, NO_INDEX, 1);
	out_text(out, "Bottleneck: ");
	if (!worst) {
		out_text(out, "unknown, since a share has no value\n");
		return NULL;
	}
	while (parent_of(printer, top))
		top = parent_of(printer, top);
	name_share(printer,
		   row_estimate(printer->histogram, NULL, top)->is_over ? ""
		   : top->threshold == NO_INDEX
			   ? "not judged, for lack of thresholds; the largest loss is "
			   : "none over its limit; the largest loss is ",
		   top);
	doubtful |= row_estimate(printer->histogram, NULL, worst)->low > 101;
	if (worst != top)
		name_share(printer, ", above all ", worst);
	out_text(out, incomplete ? "; some shares have no value" : "");
	out_text(out, doubtful ? "; doubtful, since a share is outside 0% to 100%\n" : "\n");
	return VEC_PUSH(&printer->bottlenecks, worst);
}

static const char *key_text(struct topdown_printer *printer, const struct histogram *histogram,
			    const struct row *row, const char *name)
{
	const struct sort_key *key = sort_key_named(name);

	key->type->format(
		histogram->profile,
		row_value(histogram, row, (size_t)key_list_find(&histogram->options.keys, key)),
		&printer->text);
	return take_text(printer);
}

static struct tacho_error *add_function(struct topdown_printer *printer, struct table *table,
					const struct row *row)
{
	const struct histogram *histogram = printer->histogram;
	const struct bound_metric *worst = row_worst_share(histogram, row, printer->core_type);
	AUTO_VEC VEC(struct cell) cells = {0};

	TRY(VEC_PUSH(&cells, MEASURE(SELF)->of(histogram, row, WHOLE_VIEW)));
	VEC_FOREACH(metric, &printer->metrics->list) {
		const struct metric_estimate *estimate = row_estimate(histogram, row, metric);

		if (!is_child(printer, metric, NO_INDEX))
			continue;
		if (!estimate->reason) {
			out_fixed(&printer->text, estimate->value, 0, 0);
			out_text(&printer->text, "% +-");
			out_fixed(&printer->text, estimate_margin(estimate), -2, 0);
		}
		TRY(VEC_PUSH(&cells, TEXT_CELL(estimate->reason ? NULL : take_text(printer))));
	}
	if (worst && row_estimate(histogram, row, worst)->is_over) {
		out_printf(&printer->text, "%s ", title_of(worst));
		out_fixed(&printer->text, row_estimate(histogram, row, worst)->value, 0, 0);
		out_char(&printer->text, '%');
		TRY(VEC_PUSH(&printer->bottlenecks, worst));
	} else {
		out_text(&printer->text, worst ? "none over its limit" : TOO_FEW_SAMPLES);
	}
	TRY(VEC_PUSH(&cells, TEXT_CELL(take_text(printer))));
	TRY(VEC_PUSH(&cells, TEXT_CELL(key_text(printer, histogram, row, "symbol"))));
	return table_add(table, cells.items, cells.count);
}

static struct tacho_error *print_functions(struct topdown_printer *printer)
{
	const struct histogram *histogram = printer->histogram;
	AUTO_VEC VEC(struct table_column) columns = {0};

	TRY(VEC_PUSH(&columns, (struct table_column){.header = "Self", .width = 8}));
	VEC_FOREACH(metric, &printer->metrics->list)
		if (is_child(printer, metric, NO_INDEX))
			TRY(VEC_PUSH(
				&columns,
				(struct table_column){.header = strlen(title_of(metric)) >
										strlen(metric->name)
									? metric->name
									: title_of(metric),
						      .gap = 2,
						      .fits_cells = true}));
	TRY(VEC_PUSH(&columns,
		     (struct table_column){
			     .header = "Worst", .width = -1, .gap = 2, .fits_cells = true}));
	TRY(VEC_PUSH(&columns, (struct table_column){.header = "Function", .width = -1, .gap = 2}));
	struct table *table = table_new(&printer->arena, columns.items, columns.count);

	TRY_ALLOC(table);
	for (size_t i = 0; i < MIN(histogram->rows.count, FUNCTIONS_SHOWN); i++)
		TRY(add_function(printer, table, &histogram->rows.items[i]));
	out_printf(printer->out, "\nHottest functions: %" PRIu64 " samples of ",
		   histogram->member_totals.items[0].samples);
	out_terminal_text(printer->out, printer->view.name, 0);
	out_char(printer->out, '\n');
	return table_print(printer->out, table, &(struct text_style){0});
}

static struct tacho_error *print_lines(struct topdown_printer *printer,
				       const struct bound_metric *metric)
{
	static const struct table_column columns[] = {
		{.header = "Share", .width = 8},
		{.header = "Line", .width = -NAME_WIDTH, .gap = 2, .fits_cells = true},
		{.header = "Function", .width = -1, .gap = 2}};
	const struct recorded_event *event = printer->metrics->info->events.items[metric->locator];
	struct view_member member = {.event = event->index, .label = event->name};
	struct event_view view = {.name = event->name, .members = &member, .member_count = 1};
	struct histogram_options options = {
		.keys = {.items = {sort_key_named("srcline"), sort_key_named("symbol")},
			 .count = 2}};
	AUTO(histogram_destroy_p) struct histogram *histogram = NULL;
	struct table *table = TABLE_NEW(&printer->arena, columns);

	TRY_ALLOC(table);
	TRY(histogram_build(printer->report->profile, &view, &options, &histogram));
	for (size_t i = 0; i < MIN(histogram->rows.count, LINES_SHOWN); i++) {
		const struct row *row = &histogram->rows.items[i];

		TRY(TABLE_ADD(table, MEASURE(SELF)->of(histogram, row, WHOLE_VIEW),
			      TEXT_CELL(key_text(printer, histogram, row, "srcline")),
			      TEXT_CELL(key_text(printer, histogram, row, "symbol"))));
	}
	out_printf(&printer->text, "Where %s arises: %" PRIu64 " samples of %s%s", metric->name,
		   histogram->member_totals.items[0].samples, event->name,
		   event->attr.precise_ip
			   ? ""
			   : ", which is not precise here, so skid may put one a line "
			     "or two after its cause");
	out_char(printer->out, '\n');
	out_terminal_text(printer->out, out_string(&printer->text), 0);
	out_char(printer->out, '\n');
	printer->text.length = 0;
	return table->row_count ? table_print(printer->out, table, &(struct text_style){0}) : NULL;
}

/* For each bottleneck, the nearest node from there upwards that has an event to locate it. */
static struct tacho_error *print_locations(struct topdown_printer *printer)
{
	VEC_FOREACH(node, &printer->bottlenecks) {
		while (*node && (*node)->locator == NO_INDEX)
			*node = parent_of(printer, *node);
		bool is_new = *node != NULL;

		for (const struct bound_metric **earlier = printer->bottlenecks.items;
		     is_new && earlier < node; earlier++)
			is_new = !*earlier || (*earlier)->locator != (*node)->locator;
		if (is_new)
			TRY(print_lines(printer, *node));
	}
	return NULL;
}

/* The first event of the core type that takes samples for the tree and has a table. */
static const struct recorded_event *find_pace(const struct bound_metrics *metrics,
					      const struct bound_metric *root)
{
	const struct recorded_event *found = NULL;

	for (size_t i = 0; i < metrics->event_count; i++) {
		const struct recorded_event *event = metrics->info->events.items[i];

		if (metrics->is_auxiliary[i] || !event->attr.sample_period ||
		    !recorded_event_suits(metrics->info, event, root->core_type))
			continue;
		VEC_FOREACH(used, &root->events)
			if (metrics->info->events.items[*used]->leader == event->leader)
				return event;
		found = found ? found : event;
	}
	return found;
}

static struct tacho_error *print_core_type(struct out *out, const struct report *report,
					   const struct bound_metric *root)
{
	AUTO(printer_free)
	struct topdown_printer printer = {.out = out,
					  .report = report,
					  .metrics = report->profile->metrics,
					  .core_type = root->core_type,
					  .text = OUT_MEMORY};
	const struct recorded_event *pace = find_pace(printer.metrics, root);

	if (!pace || !profile_event_totals(report->profile, pace->index).samples) {
		out_text(out, root->core_type ? "\nNo samples on " : "\nNo samples");
		out_terminal_text(out, root->core_type ? root->core_type : "", 0);
		out_char(out, '\n');
		return NULL;
	}
	printer.pace = (struct view_member){.event = pace->index, .label = pace->name};
	printer.view = (struct event_view){
		.name = pace->name, .members = &printer.pace, .member_count = 1};
	TRY(report_histogram(report, &printer.view, &printer.histogram));
	ASSUME(printer.histogram);
	TRY(print_verdict(&printer));
	TRY(print_functions(&printer));
	TRY(print_locations(&printer));
	return out_flush(&printer.text);
}

struct tacho_error *print_topdown(struct out *out, const struct report *report)
{
	const struct bound_metrics *metrics = &report->metrics.metrics;
	bool has_tree = false;

	VEC_FOREACH(metric, &metrics->list) {
		const struct bound_metric *first = metrics->list.items;

		while (first < metric && !bound_metric_is_in_tree(first, metric->core_type))
			first++;
		if (first == metric && metric->level)
			TRY(print_core_type(out, report, metric));
		has_tree |= metric->level != 0;
	}
	return has_tree ? NULL
			: error_hint(error_new("the recording has no top-down metrics"),
				     "make one with 'tacho profile --topdown' or 'tacho record "
				     "--topdown', or name them with --metrics TopdownL1");
}
