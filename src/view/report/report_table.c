/* The columns and rows of a report, as text. */
#include "view/report/report_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "base/worker.h"
#include "view/report/call_graph_text.h"
#include "view/report/key_cells.h"

#include <inttypes.h>

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, WIDTH_LIMIT = 4096, ROWS_IN_A_TURN = 4096 };

struct report_printer {
	struct out *out;
	const struct report *report;
	const struct histogram *histogram;
	const struct table_style *style;
	column_vec columns;
	int_vec widths;
	int_vec keys; /* each column's place among the histogram's keys */
	struct out text;
	struct key_cells *cells;
};

/* Some rows, which one of two threads measures or prints. */
struct share {
	struct report_printer table; /* a copy, with buffers of its own */
	size_t first, end;
	size_t widths[SORT_KEY_LIMIT];
	struct out lines;
	char apart[CACHE_LINE];
};

static struct tacho_error *make_buffers(struct report_printer *table)
{
	table->text = OUT_MEMORY;
	TRY_ALLOC(table->cells = calloc(1, sizeof(*table->cells)));
	table->cells->histogram = table->histogram;
	table->cells->scratch = OUT_MEMORY;
	return NULL;
}

static struct tacho_error *check_buffers(struct report_printer *table)
{
	TRY(out_flush(&table->text));
	return out_flush(&table->cells->scratch);
}

static void free_buffers(struct report_printer *table)
{
	out_free(&table->text);
	if (table->cells)
		out_free(&table->cells->scratch);
	free(table->cells);
}

static void share_free(struct share *share)
{
	free_buffers(&share->table);
	out_free(&share->lines);
}

static void table_free(struct report_printer *table)
{
	VEC_FREE(&table->columns);
	VEC_FREE(&table->widths);
	VEC_FREE(&table->keys);
	free_buffers(table);
}

static char *cell_text(struct report_printer *table, const struct row *row,
		       const struct column *column)
{
	table->text.length = 0;
	if (row)
		column_text(table->histogram, row, column, &table->text);
	else
		out_text(&table->text, column_header(table->histogram, column));
	return (char *)out_string(&table->text);
}

/* A group's members share one header, and stand close together. */
static bool continues_column(const struct report_printer *table, const struct column *column)
{
	return table->histogram->view->kind == VIEW_GROUP && column->member > 0;
}

static struct tacho_error *apply_given_widths(struct report_printer *table)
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
	row_prefetch_key(histogram, row, STEP);
	PREFETCH_WHOLE(row_totals(histogram, &row[2 * STEP], 0, false));
	PREFETCH_WHOLE(&frames->frames.items[row[2 * STEP].frame]);
	PREFETCH_WHOLE(frame_function(frames, row[STEP].frame));
}

static inline void measure_row(struct share *share, const uint8_t *packed_key)
{
	for (size_t key = 0; key < share->table.histogram->options.keys.count; key++) {
		uint64_t value;

		packed_key = unpack_number(packed_key, &value);
		size_t width = key_cell_width(share->table.cells, key, value);
		share->widths[key] = MAX(share->widths[key], width);
	}
}

static struct tacho_error *measure_shown_rows(void *context)
{
	struct share *share = context;
	const struct histogram *histogram = share->table.histogram;

	for (size_t i = share->first; i < share->end; i++) {
		const struct row *row = &histogram->rows.items[i];

		fetch_ahead(histogram, row);
		if (report_shows_row(share->table.report, histogram, row))
			measure_row(share, row_key(histogram, row).bytes);
	}
	return check_buffers(&share->table);
}

/* In the order in which they lie in memory. */
static struct tacho_error *measure_all_rows(void *context)
{
	struct share *share = context;

	for (size_t id = share->first; id < share->end; id++)
		measure_row(share, interned_bytes(&share->table.histogram->row_keys, (uint32_t)id));
	return check_buffers(&share->table);
}

static struct tacho_error *measure_columns(struct report_printer *table, const size_t *key_widths)
{
	VEC_FOREACH(column, &table->columns) {
		int key = key_list_find(&table->histogram->options.keys, column->key);
		size_t width = column->kind == COLUMN_KEY ? key_widths[key]
			       : column_is_share(column)  ? SHARE_WIDTH
							  : COUNT_WIDTH;

		width = MAX(width, terminal_text_width(cell_text(table, NULL, column)));
		TRY(VEC_PUSH(&table->widths, (int)MIN(width, WIDTH_LIMIT)));
		TRY(VEC_PUSH(&table->keys, key));
	}
	return table->style->widths ? apply_given_widths(table) : NULL;
}

static void print_separated(struct report_printer *table, const struct row *row)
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

static void print_aligned(struct report_printer *table, const struct row *row)
{
	uint64_t values[SORT_KEY_LIMIT];

	unpack_numbers(row_key(table->histogram, row).bytes, values,
		       table->histogram->options.keys.count);
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		int width = table->widths.items[i],
		    padded = i + 1 < table->columns.count ? width : 0;

		if (!continues_column(table, column))
			out_text(table->out, "  ");
		if (column->kind != COLUMN_KEY) {
			out_padded(table->out, cell_text(table, row, column), width);
		} else if (table->style->widths) {
			char *text = cell_text(table, row, column);

			cut_to_width(text, width);
			out_terminal_text(table->out, text, -padded);
		} else {
			size_t key = (size_t)table->keys.items[i];

			key_cell_print(table->cells, key, values[key], padded, table->out);
		}
	}
	out_char(table->out, '\n');
}

static void print_header_line(struct report_printer *table, bool dots)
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

static void print_headers(struct report_printer *table)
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

static bool has_graphs(const struct report_printer *table)
{
	return table->report->graph.shape != GRAPH_NONE && table->histogram->options.keeps_stacks;
}

static struct tacho_error *print_rows(void *context)
{
	struct share *share = context;
	struct report_printer *table = &share->table;
	const struct histogram *histogram = table->histogram;

	for (size_t i = share->first; i < share->end && !table->out->failure; i++) {
		const struct row *row = &histogram->rows.items[i];

		fetch_ahead(histogram, row);
		if (!report_shows_row(table->report, histogram, row))
			continue;
		if (table->style->separator)
			print_separated(table, row);
		else
			print_aligned(table, row);
		if (has_graphs(table))
			TRY(print_call_graph(table->out, histogram, row, &table->report->graph,
					     table->style->separator));
	}
	return check_buffers(table);
}

/* Runs the job on the first `count` rows, in turns of two shares side by side. */
static struct tacho_error *for_rows(struct share *mine, struct share *other, size_t count,
				    bool in_parallel, worker_job *job)
{
	AUTO(worker_free) struct worker worker = {0};
	struct out *out = mine->table.out;

	for (other->end = 0; other->end < count && !out->failure;) {
		mine->first = other->end;
		other->first = mine->end =
			in_parallel ? MIN(mine->first + ROWS_IN_A_TURN, count) : count;
		other->end = MIN(other->first + ROWS_IN_A_TURN, count);
		if (other->first < count)
			worker_begin(&worker, job, other);
		TRY(job(mine));
		TRY(worker_wait(&worker));
		TRY(out_flush(&other->lines));
		if (other->lines.length)
			out_bytes(out, other->lines.bytes, other->lines.length);
		other->lines.length = 0;
	}
	return NULL;
}

/* How many rows there are up to the last that is shown. */
static size_t rows_within_limit(const struct report_printer *table)
{
	const struct histogram *histogram = table->histogram;
	size_t count = table->style->row_limit ? 0 : histogram->rows.count;

	for (size_t shown = 0; count < histogram->rows.count && shown < table->style->row_limit;
	     count++)
		shown += report_shows_row(table->report, histogram, &histogram->rows.items[count]);
	return count;
}

struct tacho_error *print_report_table(struct out *out, const struct report *report,
				       const struct histogram *histogram,
				       const struct table_style *style)
{
	AUTO(table_free)
	struct report_printer table = {.out = out,
				       .report = report,
				       .histogram = histogram,
				       .style = style,
				       .text = OUT_MEMORY};
	AUTO(share_free) struct share mine = {.table = table, .lines = OUT_MEMORY}, other = mine;
	size_t count = rows_within_limit(&table);
	bool shows_all = count == histogram->row_keys.keys.count && report->percent_limit <= 0;

	other.table.out = &other.lines;
	TRY(make_buffers(&mine.table));
	TRY(make_buffers(&other.table));
	TRY(layout_columns(&report->layout, histogram->view, &table.columns));
	if (!style->separator)
		TRY(for_rows(&mine, &other, count, true,
			     shows_all ? measure_all_rows : measure_shown_rows));
	for (size_t key = 0; key < SORT_KEY_LIMIT; key++)
		mine.widths[key] = MAX(mine.widths[key], other.widths[key]);
	TRY(measure_columns(&table, mine.widths));
	if (!style->quiet)
		print_headers(&table);
	mine.table.columns = other.table.columns = table.columns;
	mine.table.widths = other.table.widths = table.widths;
	mine.table.keys = other.table.keys = table.keys;
	/* Drawing a call graph adds to the profile's texts. */
	TRY(for_rows(&mine, &other, count, !has_graphs(&table), print_rows));
	return out_flush(&table.text);
}
