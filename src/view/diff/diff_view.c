#include "view/diff/diff_view.h"

#include "base/escape.h"
#include "table/json.h"
#include "table/text.h"

/* For people each file has columns of its own, and for programs a row in "files". */
struct diff_columns {
	const struct diff_table *diff;
	bool periods;
	VEC(struct table_column) columns;
	VEC(struct cell) cells;
	struct out text;
	struct arena arena;
};

static void diff_columns_free(struct diff_columns *made)
{
	VEC_FREE(&made->columns);
	VEC_FREE(&made->cells);
	out_free(&made->text);
	arena_free(&made->arena);
}

/* Adds a row's next cell, and its column if that is new. */
static struct tacho_error *put(struct diff_columns *made, const char *name, const char *header,
			       int width, struct cell cell)
{
	if (made->cells.count == made->columns.count)
		TRY(VEC_PUSH(&made->columns, (struct table_column){.name = name,
								   .header = header,
								   .width = width,
								   .gap = 2,
								   .fits_cells = header}));
	return VEC_PUSH(&made->cells, cell);
}

static const char *values_text(struct diff_columns *made, const double *values, size_t count,
			       const char *unit)
{
	enum diff_method method = made->diff->options.method;

	made->text.length = 0;
	for (size_t i = 0; i < count; i++) {
		out_text(&made->text, i ? ".." : "");
		out_repeat(&made->text, '+', method != DIFF_RATIO && !signbit(values[i]));
		out_fixed(&made->text, values[i], 0,
			  method == DIFF_RATIO      ? 3
			  : method == DIFF_WEIGHTED ? 0
						    : 2);
	}
	return arena_format(&made->arena, "%s%s", out_string(&made->text), count ? unit : "");
}

static struct tacho_error *put_file(struct diff_columns *made, const struct diff_row *row,
				    size_t file, struct table *files)
{
	static const char *const headers[] = {[DIFF_DELTA_ABS] = "Delta Abs",
					      [DIFF_DELTA] = "Delta",
					      [DIFF_RATIO] = "Ratio",
					      [DIFF_WEIGHTED] = "Weighted diff"};
	enum diff_method method = made->diff->options.method;
	struct portion portion = row ? diff_portion(made->diff, row, file) : (struct portion){0};
	struct change change = {0};
	bool has_change = row && file && diff_change(made->diff, row, file, &change);
	struct cell cells[] = {
		NUMBER_CELL(portion.part.sum), PERCENT_CELL(portion_percent(portion)),
		NUMBER_CELL(change.value),     NUMBER_CELL(change.low),
		NUMBER_CELL(change.high),      FLAG_CELL(!change.direction)};

	if (!file) {
		TRY(put(made, NULL, "Baseline", 1, portion.part.sum > 0 ? cells[1] : NO_CELL));
	} else {
		TRY(put(made, NULL, headers[method], 1,
			TEXT_CELL(values_text(made, &change.value, has_change,
					      method <= DIFF_DELTA ? "%" : ""))));
		TRY(put(made, NULL, "Interval", 1,
			TEXT_CELL(values_text(made, (double[]){change.low, change.high},
					      2 * has_change, ""))));
		TRY(put(made, NULL, "Verdict", -1,
			TEXT_CELL(!has_change            ? ""
				  : !change.direction    ? "noise"
				  : change.direction > 0 ? "more"
							 : "less")));
	}
	if (made->periods)
		TRY(put(made, NULL, file ? "Period" : "Base period", 1, cells[0]));
	return table_add(files, cells, has_change ? ARRAY_SIZE(cells) : 2);
}

/* A NULL row makes only the columns. */
static struct tacho_error *make_row(struct diff_columns *made, const struct diff_row *row)
{
	static const struct table_column file_columns[] = {{"weight"}, {"percent"}, {"change"},
							   {"low"},    {"high"},    {"noise"}};
	const struct key_list *keys = &made->diff->files.items[0].counts->keys;
	struct table *files = TABLE_NEW(&made->arena, file_columns);
	const char *text = row ? row->texts : NULL;

	made->cells.count = 0;
	for (size_t file = 0; file < made->diff->files.count; file++)
		TRY(put_file(made, row, file, files));
	for (size_t i = 0; i < keys->count; i++, text = text ? text + strlen(text) + 1 : NULL)
		TRY(put(made, keys->items[i]->name, keys->items[i]->header, -1, TEXT_CELL(text)));
	TRY(put(made, "files", NULL, 0, TABLE_CELL(files)));
	return out_flush(&made->text);
}

static struct tacho_error *make_table(struct diff_columns *made, struct table **table)
{
	TRY(make_row(made, NULL));
	TRY_ALLOC(*table = table_new(&made->arena, made->columns.items, made->columns.count));
	VEC_FOREACH(row, &made->diff->rows) {
		TRY(make_row(made, row));
		TRY(table_add(*table, made->cells.items, made->cells.count));
	}
	return NULL;
}

struct tacho_error *print_diff(struct out *out, const struct diff_table *diff,
			       const struct diff_style *style)
{
	AUTO(diff_columns_free)
	struct diff_columns made = {.diff = diff, .periods = style->periods, .text = OUT_MEMORY};
	struct table *table;

	TRY(make_table(&made, &table));
	if (!style->quiet) {
		out_text(out, "# Event '");
		out_terminal_text(out, diff->files.items[0].weighing->measure, 0);
		out_text(out, "'\n# With 95% confidence, every true change lies in its interval. "
			      "Noise: it may be none.\n#\n");
	}
	TRY(table_print(out, table,
			&(struct text_style){.hides_header = style->quiet,
					     .header_is_comment = true,
					     .separator = style->separator}));
	out_repeat(out, '\n', !style->quiet);
	return NULL;
}

struct tacho_error *json_out_diff(struct json_out *json, const struct diff_table *diff)
{
	AUTO(diff_columns_free) struct diff_columns made = {.diff = diff, .text = OUT_MEMORY};
	struct table *table;

	TRY(make_table(&made, &table));
	json_out_begin_object(json, NULL);
	json_out_string(json, "event", diff->files.items[0].weighing->name);
	json_out_string(json, "measure", diff->files.items[0].weighing->measure);
	TRY(json_out_table(json, "rows", table));
	json_out_end_object(json);
	return NULL;
}
