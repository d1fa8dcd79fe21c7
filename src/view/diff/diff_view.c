#include "view/diff/diff_view.h"

#include <math.h>

#include "base/escape.h"

static const char *const headers[] = {[DIFF_DELTA_ABS] = "Delta Abs",
				      [DIFF_DELTA] = "Delta",
				      [DIFF_RATIO] = "Ratio",
				      [DIFF_WEIGHTED] = "Weighted diff"};

/* The table is walked twice: to measure the columns, and to print. */
struct diff_printer {
	struct out *out; /* NULL while measuring */
	const struct diff_table *table;
	const struct diff_style *style;
	VEC(size_t) widths;
	size_t column;
	struct out cell;
};

static void printer_free(struct diff_printer *printer)
{
	VEC_FREE(&printer->widths);
	out_free(&printer->cell);
}

static struct tacho_error *end_cell(struct diff_printer *printer, const char *text, bool is_number)
{
	out_text(&printer->cell, text);
	text = out_string(&printer->cell);
	printer->cell.length = 0;
	TRY(VEC_EXTEND_TO(&printer->widths, printer->column + 1));
	size_t *width = &printer->widths.items[printer->column++];
	if (!printer->out) {
		*width = MAX(*width, terminal_text_width(text));
	} else if (printer->style->separator) {
		out_text(printer->out, printer->column > 1 ? printer->style->separator : "");
		out_csv_field(printer->out, text, printer->style->separator);
	} else {
		out_text(printer->out, printer->column > 1 ? "  " : "");
		out_terminal_text(printer->out, text,
				  is_number                                  ? (int)*width
				  : printer->column == printer->widths.count ? 0
									     : -(int)*width);
	}
	return NULL;
}

static void begin_line(struct diff_printer *printer, const char *lead)
{
	printer->column = 0;
	if (printer->out && (*lead == '#' || !printer->style->separator))
		out_text(printer->out, lead);
}

static void write_value(struct out *out, enum diff_method method, double value)
{
	out_repeat(out, '+', method != DIFF_RATIO && !signbit(value));
	out_fixed(out, value, 0, method == DIFF_RATIO ? 3 : method == DIFF_WEIGHTED ? 0 : 2);
}

static struct tacho_error *put_change(struct diff_printer *printer, const struct diff_row *row,
				      size_t file)
{
	enum diff_method method = printer->table->options.method;
	struct out *cell = &printer->cell;
	struct change change;
	bool has_change = row && diff_change(printer->table, row, file, &change);

	if (has_change)
		write_value(cell, method, change.value);
	TRY(end_cell(printer,
		     !row                                 ? headers[method]
		     : has_change && method <= DIFF_DELTA ? "%"
							  : "",
		     true));
	if (has_change) {
		write_value(cell, method, change.low);
		out_text(cell, "..");
		write_value(cell, method, change.high);
	}
	TRY(end_cell(printer, row ? "" : "Interval", true));
	return end_cell(printer,
			!row                   ? "Verdict"
			: !has_change          ? ""
			: !change.direction    ? "noise"
			: change.direction > 0 ? "more"
					       : "less",
			false);
}

/* The header for a NULL row. */
static struct tacho_error *put_line(struct diff_printer *printer, const struct diff_row *row)
{
	const struct diff_table *table = printer->table;
	const struct key_list *keys = &table->files.items[0].counts->keys;
	const char *text = row ? row->texts : NULL;

	begin_line(printer, row ? "  " : "# ");
	if (row && row->baseline > 0)
		out_percent(&printer->cell, portion_percent(diff_portion(table, row, 0)));
	TRY(end_cell(printer, row ? "" : "Baseline", true));
	for (size_t file = 0; file < table->files.count; file++) {
		if (file)
			TRY(put_change(printer, row, file));
		if (printer->style->periods && row)
			out_fixed(&printer->cell, diff_portion(table, row, file).part.sum, 0, 0);
		if (printer->style->periods)
			TRY(end_cell(printer, row ? "" : file ? "Period" : "Base period", true));
	}
	for (size_t i = 0; i < keys->count; i++) {
		TRY(end_cell(printer, text ? text : keys->items[i]->header, false));
		text = text ? text + strlen(text) + 1 : NULL;
	}
	if (printer->out)
		out_char(printer->out, '\n');
	return NULL;
}

static void print_title(struct out *out, const struct diff_table *table)
{
	out_text(out, "# Event '");
	out_terminal_text(out, table->files.items[0].weighing->measure, 0);
	out_text(out, "'\n# With 95% confidence, every true change lies in its interval. Noise: it "
		      "may be none.\n#\n");
}

struct tacho_error *print_diff(struct out *out, const struct diff_table *table,
			       const struct diff_style *style)
{
	AUTO(printer_free)
	struct diff_printer printer = {
		.out = NULL, .table = table, .style = style, .cell = OUT_MEMORY};

	for (int pass = 0; pass < 2; pass++) {
		printer.out = pass ? out : NULL;
		if (pass && !style->quiet)
			print_title(out, table);
		if (!pass || !style->quiet)
			TRY(put_line(&printer, NULL));
		for (size_t i = 0;
		     pass && !style->quiet && !style->separator && i < printer.widths.count; i++) {
			out_text(out, i ? "  " : "# ");
			out_repeat(out, '.', (long)printer.widths.items[i]);
			out_text(out, i + 1 < printer.widths.count ? "" : "\n#\n");
		}
		VEC_FOREACH(row, &table->rows)
			TRY(put_line(&printer, row));
	}
	out_repeat(out, '\n', !style->quiet);
	return out_flush(&printer.cell);
}

static void json_out_row(struct json_out *json, const struct diff_table *table,
			 const struct diff_row *row)
{
	const struct key_list *keys = &table->files.items[0].counts->keys;
	const char *text = row->texts;
	struct change change;

	json_out_begin_object(json, NULL);
	for (size_t i = 0; i < keys->count; i++, text += strlen(text) + 1)
		json_out_string(json, keys->items[i]->name, text);
	json_out_begin_array(json, "files");
	for (size_t file = 0; file < table->files.count; file++) {
		json_out_begin_object(json, NULL);
		json_out_double(json, "weight", diff_portion(table, row, file).part.sum);
		json_out_double(json, "percent", portion_percent(diff_portion(table, row, file)));
		if (file && diff_change(table, row, file, &change)) {
			json_out_double(json, "change", change.value);
			json_out_double(json, "low", change.low);
			json_out_double(json, "high", change.high);
			json_out_bool(json, "noise", !change.direction);
		}
		json_out_end_object(json);
	}
	json_out_end_array(json);
	json_out_end_object(json);
}

void json_out_diff(struct json_out *json, const struct diff_table *table)
{
	json_out_begin_object(json, NULL);
	json_out_string(json, "event", table->files.items[0].weighing->name);
	json_out_string(json, "measure", table->files.items[0].weighing->measure);
	json_out_begin_array(json, "rows");
	VEC_FOREACH(row, &table->rows)
		json_out_row(json, table, row);
	json_out_end_array(json);
	json_out_end_object(json);
}
