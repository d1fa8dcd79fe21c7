#include "view/diff/diff_view.h"

#include "base/escape.h"
#include "table/json.h"
#include "table/markdown.h"
#include "table/text.h"
#include "view/diff/diff_words.h"

enum { MARKDOWN_ROWS = 20 };

/* For people each side has columns of its own, and for programs a row in "files". */
struct diff_columns {
	const struct diff_table *diff;
	struct diff_style style;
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

static void out_values(struct diff_columns *made, const double *values, size_t count,
		       const char *unit)
{
	enum diff_method method = made->diff->options.method;

	for (size_t i = 0; i < count; i++) {
		out_text(&made->text, i ? ".." : "");
		out_repeat(&made->text, '+', method != DIFF_RATIO && !signbit(values[i]));
		out_fixed(&made->text, values[i], 0,
			  method == DIFF_RATIO      ? 3
			  : method == DIFF_WEIGHTED ? 0
						    : 2);
	}
	out_text(&made->text, count ? unit : "");
}

static struct tacho_error *put_text(struct diff_columns *made, const char *header)
{
	const char *text = arena_format(&made->arena, "%s", out_string(&made->text));

	made->text.length = 0;
	return put(made, NULL, header, 1, TEXT_CELL(text));
}

static struct tacho_error *put_amount(struct diff_columns *made, const struct diff_row *row,
				      const char *header, double amount)
{
	out_diff_amount(&made->text, made->diff, row, amount);
	return put_text(made, header);
}

static struct tacho_error *put_growth(struct diff_columns *made, const struct diff_row *row,
				      size_t side, const char *change, const char *interval)
{
	struct growth growth = diff_growth(made->diff, row, side);

	if (change) {
		out_diff_change(&made->text, made->diff, row, growth);
		TRY(put_text(made, change));
	}
	out_diff_interval(&made->text, made->diff, row, growth);
	return growth_is_unjudged(growth) ? NULL : put_text(made, interval);
}

static struct tacho_error *put_verdict(struct diff_columns *made, const struct diff_row *row,
				       size_t side)
{
	const char *verdict = growth_verdict(diff_growth(made->diff, row, side));

	return verdict ? put(made, NULL, "Verdict", -1, TEXT_CELL(verdict)) : NULL;
}

static struct tacho_error *put_measured_side(struct diff_columns *made, const struct diff_row *row,
					     size_t side)
{
	struct growth growth = diff_growth(made->diff, row, MAX(side, 1));

	if (!side)
		return put_amount(made, row, "Before", growth.before);
	TRY(put_amount(made, row, "After", growth.after));
	TRY(put_growth(made, row, side, "Change", "Interval"));
	return put_verdict(made, row, side);
}

/* Programs count the columns between separators, so there the cost comes after the keys. */
static struct tacho_error *put_sampled_side(struct diff_columns *made, const struct diff_row *row,
					    size_t side)
{
	static const char *const headers[] = {[DIFF_DELTA_ABS] = "Delta Abs",
					      [DIFF_DELTA] = "Delta",
					      [DIFF_RATIO] = "Ratio",
					      [DIFF_WEIGHTED] = "Weighted diff"};
	enum diff_method method = made->diff->options.method;
	struct portion portion = diff_portion(made->diff, row, side);
	struct change change = {0};

	if (!side) {
		TRY(put(made, NULL, "Baseline", 1,
			portion.part.sum > 0 ? PERCENT_CELL(portion_percent(portion)) : NO_CELL));
	} else {
		bool has_change = diff_change(made->diff, row, side, &change);
		bool repeats = diff_judges_shares(made->diff) && method <= DIFF_DELTA;

		out_values(made, &change.value, has_change, method <= DIFF_DELTA ? "%" : "");
		TRY(put_text(made, headers[method]));
		if (made->style.separator) {
			out_values(made, (double[]){change.low, change.high}, 2 * has_change, "");
			TRY(put_text(made, "Interval"));
		} else {
			TRY(put_growth(made, row, side, repeats ? NULL : "Change", "Interval"));
		}
		TRY(put_verdict(made, row, side));
	}
	return made->style.periods ? put(made, NULL, side ? "Period" : "Base period", 1,
					 NUMBER_CELL(portion.part.sum))
				   : NULL;
}

static const struct table_column growth_columns[] = {{.name = "before"}, {.name = "after"},
						     {.name = "change"}, {.name = "low"},
						     {.name = "high"},   {.name = "verdict"}};

static struct tacho_error *add_growth(struct table *table, struct growth growth)
{
	return TABLE_ADD(table, NUMBER_CELL(growth.before), NUMBER_CELL(growth.after),
			 NUMBER_CELL(growth.change.value), NUMBER_CELL(growth.change.low),
			 NUMBER_CELL(growth.change.high), TEXT_CELL(growth_verdict(growth)));
}

static struct tacho_error *add_side(struct diff_columns *made, const struct diff_row *row,
				    size_t side, struct table *files)
{
	struct portion portion = diff_portion(made->diff, row, side);
	struct cell cells[7] = {NUMBER_CELL(portion.part.sum)};
	struct change change;

	if (made->diff->subject != DIFF_OF_COUNTS)
		cells[1] = PERCENT_CELL(portion_percent(portion));
	if (side && made->diff->subject == DIFF_OF_SAMPLES &&
	    diff_change(made->diff, row, side, &change)) {
		cells[2] = NUMBER_CELL(change.value);
		cells[3] = NUMBER_CELL(change.low);
		cells[4] = NUMBER_CELL(change.high);
		cells[5] = FLAG_CELL(!change.direction);
	}
	if (side) {
		struct table *judged = TABLE_NEW(&made->arena, growth_columns);

		TRY_ALLOC(judged);
		judged->shape = TABLE_OF_ONE_ROW;
		TRY(add_growth(judged, diff_growth(made->diff, row, side)));
		cells[6] = TABLE_CELL(judged);
	}
	return table_add(files, cells, ARRAY_SIZE(cells));
}

/* A NULL row makes only the columns. */
static struct tacho_error *make_row(struct diff_columns *made, const struct diff_row *row)
{
	static const struct table_column side_columns[] = {
		{.name = "weight"}, {.name = "percent"}, {.name = "change"}, {.name = "low"},
		{.name = "high"},   {.name = "noise"},   {.name = "judged"}};
	const struct diff_table *diff = made->diff;
	struct table *files = TABLE_NEW(&made->arena, side_columns);
	const char *text = row ? row->texts : NULL;
	bool is_sampled = diff->subject == DIFF_OF_SAMPLES;

	made->cells.count = 0;
	for (size_t side = 0; side < diff->side_count; side++) {
		TRY(is_sampled ? put_sampled_side(made, row, side)
			       : put_measured_side(made, row, side));
		TRY(add_side(made, row, side, files));
	}
	for (size_t i = 0; i < diff->key_count; i++, text = text ? text + strlen(text) + 1 : NULL)
		TRY(put(made, diff->keys[i].name, diff->keys[i].header, -1, TEXT_CELL(text)));
	for (size_t side = 1; is_sampled && made->style.separator && side < diff->side_count;
	     side++)
		TRY(put_growth(made, row, side, "Change", "Interval of change"));
	TRY(put(made, "files", NULL, 0, TABLE_CELL(files)));
	return out_flush(&made->text);
}

static struct tacho_error *make_table(struct diff_columns *made, size_t rows, struct table **table)
{
	TRY(make_row(made, NULL));
	TRY_ALLOC(*table = table_new(&made->arena, made->columns.items, made->columns.count));
	for (size_t i = 0; i < rows; i++) {
		TRY(make_row(made, &made->diff->rows.items[i]));
		TRY(table_add(*table, made->cells.items, made->cells.count));
	}
	return NULL;
}

static struct tacho_error *print_summary(struct out *out, const struct diff_table *diff,
					 bool markdown)
{
	AUTO_OUT struct out summary = OUT_MEMORY;
	char *rest;

	out_diff_summary(&summary, diff);
	out_char(&summary, '\0');
	TRY(out_flush(&summary));
	for (char *line = strtok_r(summary.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		out_text(out, markdown ? "- " : "# ");
		if (markdown && *diff->incomparable && strstr(line, diff->incomparable))
			out_markdown_text(out, line); /* it names a file */
		else
			out_terminal_text(out, line, 0);
		out_char(out, '\n');
	}
	return NULL;
}

static struct tacho_error *print_markdown(struct out *out, struct diff_columns *made)
{
	const struct diff_table *diff = made->diff;
	size_t limit = diff->subject == DIFF_OF_COUNTS ? SIZE_MAX : MARKDOWN_ROWS, shown = 0;
	struct table *table;

	while (shown < MIN(diff->rows.count, limit) && !diff->rows.items[shown].is_noise)
		shown++;
	size_t left = diff->rows.count - shown;
	TRY(make_table(made, shown, &table));
	out_text(out, "### ");
	out_markdown_text(out, diff->measure);
	out_text(out, "\n\n");
	TRY(print_summary(out, diff, true));
	if (left)
		out_printf(out, "- Left out: %zu row%s%s.\n", left, left == 1 ? "" : "s",
			   diff->rows.items[shown].is_noise ? " of noise" : "");
	out_char(out, '\n');
	if (shown)
		TRY(table_print_markdown(out, table));
	out_repeat(out, '\n', shown > 0);
	return NULL;
}

struct tacho_error *print_diff(struct out *out, const struct diff_table *diff,
			       const struct diff_style *style)
{
	AUTO(diff_columns_free)
	struct diff_columns made = {.diff = diff, .style = *style, .text = OUT_MEMORY};
	struct table *table;

	if (style->markdown)
		return print_markdown(out, &made);
	TRY(make_table(&made, diff->rows.count, &table));
	if (!style->quiet) {
		out_text(out, diff->subject == DIFF_OF_SAMPLES ? "# Event '" : "# ");
		out_terminal_text(out, diff->measure, 0);
		out_text(out, diff->subject == DIFF_OF_SAMPLES ? "'\n" : "\n");
		TRY(print_summary(out, diff, false));
		out_text(out, "#\n");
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
	struct table *table, *totals = TABLE_NEW(&made.arena, growth_columns);

	TRY(make_table(&made, diff->rows.count, &table));
	for (size_t side = 1; side < diff->side_count; side++) {
		struct growth total = diff_growth(diff, NULL, side);

		if (diff_judges_shares(diff))
			total.change.low = total.change.high = NAN;
		TRY(add_growth(totals, total));
	}
	json_out_begin_object(json, NULL);
	json_out_string(json, "event", diff->name);
	json_out_string(json, "measure", diff->measure);
	json_out_string(json, "judged_by", diff_judges_shares(diff) ? "share" : "cost");
	json_out_bool(json, "covers_runs", diff_covers_runs(diff, 1));
	TRY(json_out_table(json, "totals", totals));
	TRY(json_out_table(json, "rows", table));
	json_out_end_object(json);
	return NULL;
}
