#include "view/report/report_text.h"

#include "base/escape.h"
#include "profile/histogram_table.h"
#include "view/report/call_graph_text.h"
#include "view/report/hierarchy.h"

#include <inttypes.h>

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, GAP = 2 };

struct report_table {
	struct histogram_table rows; /* first, so that this is the table's context too */
	const struct graph_style *graph;
	const char *separator;
};

static void print_rounded_count(struct out *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	out_printf(out, "%" PRIu64 "%c", count, *unit);
}

static void print_report_title(struct out *out, const struct event_view *view,
			       const struct totals *members, bool by_latency)
{
	struct totals totals = {0};

	for (size_t i = 0; i < view->member_count; i++)
		totals_add(&totals, &members[i]);
	out_text(out, "#\n# Samples: ");
	print_rounded_count(out, totals.samples);
	out_text(out, view->kind == VIEW_GROUP ? " of events '" : " of event '");
	out_terminal_text(out, view->name, 0);
	out_text(out, by_latency ? "'\n# Total weight :" : "'\n# Event count (approx.):");
	if (view->kind != VIEW_BY_TIME)
		out_printf(out, " %" PRIu64, totals.period);
	for (size_t i = 0; view->kind == VIEW_BY_TIME && i < view->member_count; i++) {
		out_printf(out, "%s %" PRIu64 " on ", i ? "," : "", members[i].period);
		out_terminal_text(out, view->members[i].label, 0);
	}
	if (view_explanation(view))
		out_printf(out, "\n# %s", view_explanation(view));
	out_text(out, "\n#\n");
}

static void print_whole_metrics(struct out *out, const struct histogram *histogram)
{
	const struct bound_metrics *metrics = histogram->metrics->metrics;

	out_text(out, "# Metrics: +- is the 95% interval, and - means too few samples.");
	out_text(out, histogram->options.children ? " A row includes its callees." : "");
	out_text(out, " All rows together:\n");
	VEC_FOREACH(metric, &metrics->list) {
		const struct metric_estimate *estimate = row_estimate(histogram, NULL, metric);

		if (!view_has_metric(histogram->view, metrics, metric))
			continue;
		out_char(out, '#');
		out_repeat(out, ' ',
			   metric->parent == NO_INDEX ? 3 : 1 + 2L * MIN(MAX(metric->level, 1), 9));
		out_terminal_text(out, metric->label, 0);
		out_text(out, estimate->reason ? ": no value: " : ": ");
		if (estimate->reason) {
			out_terminal_text(out, estimate->reason, 0);
		} else {
			out_estimate(out, metric, estimate);
			out_text(out, *metric->unit && !bound_metric_is_share(metric) ? " " : "");
			out_terminal_text(out, bound_metric_is_share(metric) ? "" : metric->unit,
					  0);
		}
		out_char(out, '\n');
	}
	out_text(out, "#\n");
}

static struct tacho_error *print_graph(const struct table *table, size_t row, struct out *out)
{
	const struct report_table *own = table->context;
	const struct histogram *histogram = own->rows.histogram;

	return print_call_graph(out, histogram, &histogram->rows.items[row], own->graph,
				own->separator);
}

static struct tacho_error *print_rows(struct out *out, const struct report *report,
				      const struct histogram *histogram, struct text_style style)
{
	struct report_table table = {.graph = &report->graph, .separator = style.separator};
	AUTO_VEC column_vec columns = {0};
	struct tacho_error *error = layout_columns(&report->layout, histogram->view, &columns);

	histogram_table_start(&table.rows, histogram);
	for (size_t i = 0; !error && i < columns.count; i++) {
		const struct column *column = &columns.items[i];
		bool is_metric = column->measure && !column->measure->of;
		bool joins_group = histogram->view->kind == VIEW_GROUP && column->member > 0;

		error = histogram_table_add(
			&table.rows, *column,
			(struct table_column){
				.header = is_metric && style.separator && column->measure->name
						  ? column->measure->name
						  : column_header(histogram, column),
				.group = is_metric ? column->measure->group : NULL,
				.width = column->key ? -1
					 : is_metric ? 1
					 : column->measure && column->measure->is_share
						 ? SHARE_WIDTH
						 : COUNT_WIDTH,
				.gap = joins_group ? 0 : GAP,
				.fits_cells = column->key || is_metric,
				.shares_header = joins_group});
	}
	style.header_is_comment = style.never_quotes = true;
	if (report->graph.shape != GRAPH_NONE) {
		style.after_row = print_graph;
		table.rows.table.is_thread_safe &=
			!report->graph.key || report->graph.key->is_thread_safe;
	}
	if (!error)
		error = table_print(out, &table.rows.table, &style);
	histogram_table_free(&table.rows);
	return error;
}

static struct tacho_error *print_levels(struct out *out, const struct report *report,
					const struct event_view *view, struct text_style style)
{
	AUTO(arena_free) struct arena arena = {0};
	const struct table *table;

	style.header_is_comment = true;
	TRY(hierarchy_table(report, view, &arena, &table));
	return table_print(out, table, &style);
}

struct tacho_error *print_report(struct out *out, const struct report *report,
				 const struct text_style *style, bool nests)
{
	if (!style->hides_header)
		out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n",
			   trust_lost_samples(&report->profile->stream->trust));
	VEC_FOREACH(view, &report->views.views) {
		AUTO(histogram_destroy_p) struct histogram *histogram = NULL;

		if (!view_totals(view, report->profile).samples)
			continue;
		TRY(report_histogram(report, view, &histogram));
		if (!style->hides_header)
			print_report_title(out, view, histogram->member_totals.items,
					   report->profile->weighs_by_latency);
		if (!style->hides_header && histogram->metrics)
			print_whole_metrics(out, histogram);
		TRY(nests ? print_levels(out, report, view, *style)
			  : print_rows(out, report, histogram, *style));
		out_text(out, "\n\n");
	}
	return NULL;
}
