#include "view/report_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/call_graph_text.h"

#include <inttypes.h>

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, WIDTH_LIMIT = 4096 };

struct table {
	struct out *out;
	const struct report *report;
	const struct histogram *histogram;
	const struct table_style *style;
	column_vec columns;
	int_vec widths;
	struct out text;
};

static void table_free(struct table *table)
{
	VEC_FREE(&table->columns);
	VEC_FREE(&table->widths);
	out_free(&table->text);
}

static char *cell_text(struct table *table, const struct row *row, const struct column *column)
{
	table->text.length = 0;
	if (row)
		column_text(table->histogram, row, column, &table->text);
	else
		out_text(&table->text, column_header(table->histogram, column));
	return (char *)out_string(&table->text);
}

/* A group's members share one header, and stand close together. */
static bool continues_column(const struct table *table, const struct column *column)
{
	return table->histogram->view->kind == VIEW_GROUP && column->member > 0;
}

static struct tacho_error *apply_given_widths(struct table *table)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	int width;

	TRY(text_split(&arena, table->style->widths, ",", &words));
	for (size_t i = 0; i < words.count && i < table->widths.count; i++) {
		if (!parse_int(words.items[i], &width) || width < 0 || width > WIDTH_LIMIT)
			return error_new("--column-widths: '%s' is not a width from 0 to %d",
					 words.items[i], WIDTH_LIMIT);
		table->widths.items[i] = width ? width : table->widths.items[i];
	}
	return NULL;
}

/* Rows are in no order in memory, so their values are fetched some way ahead. */
static void fetch_ahead(const struct histogram *histogram, const struct row *row)
{
	enum { STEP = 6 };
	const struct frames *frames = &histogram->profile->resolver->frames;

	if (histogram->rows.items + histogram->rows.count - row <= 2 * STEP)
		return;
	prefetch(row[2 * STEP].values);
	prefetch(row_cells(histogram, &row[2 * STEP]));
	prefetch(&frames->frames.items[row[2 * STEP].frame]);
	prefetch(frame_function(frames, row[STEP].frame));
}

/* Each value is formatted once. */
static struct tacho_error *widen_for_values(struct table *table, const struct column *column,
					    size_t *width)
{
	int key = key_list_find(&table->histogram->options.keys, column->key);
	AUTO(map_free) struct map seen = {0};
	size_t shown = 0;

	VEC_FOREACH(row, &table->histogram->rows) {
		fetch_ahead(table->histogram, row);
		if (!report_shows_row(table->report, table->histogram, row))
			continue;
		if (!map_find(&seen, row->values[key])) {
			size_t needed = terminal_text_width(cell_text(table, row, column));

			*width = MAX(*width, needed);
			TRY(map_put(&seen, row->values[key], 0));
		}
		if (++shown == table->style->row_limit)
			break;
	}
	return NULL;
}

static struct tacho_error *measure_columns(struct table *table)
{
	VEC_FOREACH(column, &table->columns) {
		size_t width = column->kind == COLUMN_KEY ? 0
			       : column_is_share(column)  ? SHARE_WIDTH
							  : COUNT_WIDTH;

		width = MAX(width, terminal_text_width(cell_text(table, NULL, column)));
		if (column->kind == COLUMN_KEY && !table->style->separator)
			TRY(widen_for_values(table, column, &width));
		TRY(VEC_PUSH(&table->widths, (int)MIN(width, WIDTH_LIMIT)));
	}
	return table->style->widths ? apply_given_widths(table) : NULL;
}

static void print_separated(struct table *table, const struct row *row)
{
	const char *separator = table->style->separator;

	VEC_FOREACH(column, &table->columns) {
		char *text = cell_text(table, row, column);

		text += strspn(text, " ");
		/* The separator must not appear inside a cell. */
		for (char *found = text;
		     column->kind == COLUMN_KEY && (found = strstr(found, separator)); found++)
			*found = *separator == '.' ? '_' : '.';
		out_text(table->out, column == table->columns.items ? "" : separator);
		out_terminal_text(table->out, text, 0);
	}
	out_char(table->out, '\n');
}

static void cut_to_width(char *text, int width)
{
	for (; *text && width; width--)
		text += MAX(utf8_length(text), 1);
	if (*text)
		*text = '\0';
}

static void print_aligned(struct table *table, const struct row *row)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		char *text = cell_text(table, row, column);
		int width = table->widths.items[i];

		if (!continues_column(table, column))
			out_text(table->out, "  ");
		if (column->kind != COLUMN_KEY) {
			out_padded(table->out, text, width);
			continue;
		}
		if (table->style->widths)
			cut_to_width(text, width);
		out_terminal_text(table->out, text, i + 1 < table->columns.count ? -width : 0);
	}
	out_char(table->out, '\n');
}

static void print_header_line(struct table *table, bool dots)
{
	const struct column *columns = table->columns.items;

	for (size_t i = 0, next; i < table->columns.count; i = next) {
		int width = table->widths.items[i];

		for (next = i + 1;
		     next < table->columns.count && continues_column(table, &columns[next]); next++)
			width += table->widths.items[next];
		out_text(table->out, i ? "  " : "# ");
		if (dots)
			out_repeat(table->out, '.', width);
		else
			out_terminal_text(table->out, cell_text(table, NULL, &columns[i]),
					  columns[i].kind != COLUMN_KEY ? width
					  : next < table->columns.count ? -width
									: 0);
	}
	out_char(table->out, '\n');
}

static void print_headers(struct table *table)
{
	if (table->style->separator) {
		out_text(table->out, "# ");
		print_separated(table, NULL);
		return;
	}
	print_header_line(table, false);
	print_header_line(table, true);
	out_text(table->out, "#\n");
}

struct tacho_error *print_report_table(struct out *out, const struct report *report,
				       const struct histogram *histogram,
				       const struct table_style *style)
{
	AUTO(table_free) struct table table = {out, report, histogram, style, .text = OUT_MEMORY};
	size_t shown = 0;

	TRY(layout_columns(&report->layout, histogram->view, &table.columns));
	TRY(measure_columns(&table));
	if (!style->quiet)
		print_headers(&table);
	VEC_FOREACH(row, &histogram->rows) {
		fetch_ahead(histogram, row);
		if (!report_shows_row(report, histogram, row))
			continue;
		if (style->separator)
			print_separated(&table, row);
		else
			print_aligned(&table, row);
		if (report->graph.shape != GRAPH_NONE && histogram->options.keeps_stacks)
			TRY(print_call_graph(out, histogram, row, &report->graph,
					     style->separator));
		if (++shown == style->row_limit || out->failure)
			break;
	}
	return out_flush(&table.text);
}

static void print_rounded_count(struct out *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	out_printf(out, "%" PRIu64 "%c", count, *unit);
}

void print_report_title(struct out *out, const struct event_view *view,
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

struct tacho_error *print_report(struct out *out, const struct report *report,
				 const struct table_style *style)
{
	if (!style->quiet)
		out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n",
			   trust_lost_samples(&report->profile->resolver->trust));
	VEC_FOREACH(view, &report->views.views) {
		AUTO(histogram_destroy_p) struct histogram *histogram = NULL;

		if (!view_totals(view, report->profile).samples)
			continue;
		TRY(report_histogram(report, view, &histogram));
		if (!style->quiet)
			print_report_title(out, view, histogram->member_totals.items,
					   report->profile->weighs_by_latency);
		TRY(print_report_table(out, report, histogram, style));
		out_text(out, "\n\n");
	}
	return NULL;
}
