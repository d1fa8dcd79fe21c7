/* A sheet's columns and their text. */
#include "tui/sheet_columns.h"

#include "base/escape.h"
#include "profile/core_type.h"

#include <inttypes.h>

enum { SHARE_WIDTH = sizeof("100.00%") - 1, IPC_WIDTH = sizeof("1.00") - 1 };

static struct tacho_error *add_column(struct sheet *sheet, enum figure figure, struct column column,
				      const char *header, const char *group)
{
	return VEC_PUSH(&sheet->columns, (struct sheet_column){.figure = figure,
							       .column = column,
							       .header = header,
							       .group = group});
}

static struct tacho_error *add_plain_column(struct sheet *sheet, struct column column)
{
	const char *header = column_header(sheet->histogram, &column);
	bool of_core_type = column.member != WHOLE_VIEW && view_is_merged(sheet->histogram->view);

	return add_column(sheet, FIGURE_PLAIN, column,
			  of_core_type ? core_type_short_name(header) : header, NULL);
}

static struct tacho_error *add_time_columns(struct sheet *sheet)
{
	const struct event_view *view = sheet->efficiency.instructions;
	struct column column = {.kind = COLUMN_CHILDREN, .key = NULL, .member = WHOLE_VIEW};

	TRY(add_column(sheet, FIGURE_TIME, column, "Time", NULL));
	for (column.member = 0; (size_t)column.member < view->member_count; column.member++) {
		const char *group = core_type_short_name(view->members[column.member].label);

		TRY(add_column(sheet, FIGURE_TIME, column, "Time", group));
		TRY(add_column(sheet, FIGURE_IPC, column, "IPC", group));
	}
	return NULL;
}

/* Time and IPC go between the instructions and the first other column. */
static struct tacho_error *choose_efficiency_columns(struct sheet *sheet)
{
	const struct layout *layout = &sheet->options.layout;
	bool has_time = false;

	for (const struct column *field = layout->fields;
	     field < layout->fields + layout->field_count; field++) {
		if (field->kind == COLUMN_SELF || field->kind == COLUMN_CHILDREN) {
			TRY(add_column(sheet, FIGURE_INSTRUCTIONS, *field,
				       column_header(sheet->efficiency.by_instructions, field),
				       NULL));
			continue;
		}
		if (!has_time)
			TRY(add_time_columns(sheet));
		has_time = true;
		TRY(add_column(sheet,
			       field->kind == COLUMN_PERIOD ? FIGURE_INSTRUCTIONS : FIGURE_PLAIN,
			       *field, column_header(sheet->histogram, field), NULL));
	}
	return has_time ? NULL : add_time_columns(sheet);
}

struct tacho_error *sheet_choose_columns(struct sheet *sheet)
{
	AUTO_VEC column_vec columns = {0};

	sheet->columns.count = 0;
	if (sheet_shows_efficiency(sheet))
		return choose_efficiency_columns(sheet);
	TRY(layout_columns(&sheet->options.layout, sheet_view(sheet), &columns));
	VEC_FOREACH(column, &columns)
		TRY(add_plain_column(sheet, *column));
	return NULL;
}

double sheet_value(const struct sheet *sheet, const struct row *row,
		   const struct sheet_column *column)
{
	struct interned key = row_key(sheet->histogram, row);
	const struct efficiency *efficiency = &sheet->efficiency;

	switch (column->figure) {
	case FIGURE_INSTRUCTIONS: {
		double share = efficiency_instructions(efficiency, key,
						       column->column.kind == COLUMN_CHILDREN);

		return sheet_column_is_share(column)
			       ? share
			       : share * efficiency->by_instructions->total / 100;
	}
	case FIGURE_TIME:
		return efficiency_time(efficiency, key, column->column.member);
	case FIGURE_IPC:
		return efficiency_ipc(efficiency, key, column->column.member);
	default:
		return sheet_column_is_share(column)
			       ? row_share(sheet->histogram, row, &column->column)
			       : (double)row_count(sheet->histogram, row, &column->column);
	}
}

void sheet_cell(const struct sheet *sheet, const struct row *row, const struct sheet_column *column,
		struct out *out)
{
	if (column->figure == FIGURE_PLAIN) {
		column_text(sheet->histogram, row, &column->column, out);
		return;
	}
	double value = sheet_value(sheet, row, column);
	if (value < 0)
		out_char(out, '-');
	else if (sheet_column_is_share(column))
		out_percent(out, value);
	else
		out_fixed(out, value, 0, column->figure == FIGURE_IPC ? 2 : 0);
}

struct tacho_error *sheet_measure_columns(struct sheet *sheet)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	VEC_FOREACH(column, &sheet->columns) {
		bool is_share = sheet_column_is_share(column);
		bool is_open_ended = column->column.kind == COLUMN_KEY &&
				     column == &sheet->columns.items[sheet->columns.count - 1];
		size_t width = MAX(terminal_text_width(column->header),
				   (size_t)(is_share ? SHARE_WIDTH : IPC_WIDTH));

		for (size_t i = 0; !is_share && !is_open_ended && i < sheet->histogram->rows.count;
		     i++) {
			text.length = 0;
			sheet_cell(sheet, &sheet->histogram->rows.items[i], column, &text);
			size_t needed = terminal_text_width(out_string(&text));
			width = MAX(width, needed);
		}
		column->width = (int)width;
	}
	return out_flush(&text);
}

static void print_field(const struct sheet *sheet, const struct sheet_column *column,
			const char *text, struct out *out)
{
	bool is_last = column == &sheet->columns.items[sheet->columns.count - 1];

	out_repeat(out, ' ', sheet_column_gap(column));
	out_terminal_text(out, text,
			  column->column.kind != COLUMN_KEY ? column->width
			  : is_last                         ? 0
							    : -column->width);
	if (is_last)
		out_char(out, '\n');
}

void sheet_group_line(const struct sheet *sheet, struct out *out)
{
	int blank = 0;

	VEC_FOREACH(column, &sheet->columns) {
		blank += sheet_column_gap(column) + column->width;
		if (column->figure == FIGURE_IPC) {
			out_terminal_text(out, column->group, blank);
			blank = 0;
		}
	}
}

void sheet_print_header(const struct sheet *sheet, struct out *out)
{
	if (sheet_shows_efficiency(sheet)) {
		sheet_group_line(sheet, out);
		out_char(out, '\n');
	}
	VEC_FOREACH(column, &sheet->columns)
		print_field(sheet, column, column->header, out);
}

struct tacho_error *sheet_print_row(const struct sheet *sheet, const struct row *row,
				    struct out *out)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	VEC_FOREACH(column, &sheet->columns) {
		text.length = 0;
		sheet_cell(sheet, row, column, &text);
		print_field(sheet, column, out_string(&text), out);
	}
	return out_flush(&text);
}

void sheet_title(const struct sheet *sheet, struct out *out)
{
	const struct event_view *view = sheet_view(sheet);
	struct totals totals = view_totals(view, sheet->options.profile);
	const char *unit = " KMG";

	for (; totals.samples >= 10000 && unit[1]; unit++)
		totals.samples /= 1000;
	out_printf(out, "Samples: %" PRIu64 "%.*s of event '%s'", totals.samples, *unit != ' ',
		   unit, view->name);
	if (view->kind == VIEW_SINGLE || view->kind == VIEW_SUMMED)
		out_printf(out, ", Event count (approx.): %" PRIu64, totals.period);
}

void sheet_explain(const struct sheet *sheet, struct out *out)
{
	const struct event_view *view = sheet_view(sheet);
	bool with_time = sheet_shows_efficiency(sheet);

	if (!view_is_merged(view))
		return;
	if (with_time)
		out_printf(out, "Merged, by %s. Time: ",
			   sheet->options.by_time ? "CPU time" : "instructions");
	for (size_t i = 0; i < view->member_count; i++) {
		out_printf(out, "%s%s", !i ? "" : with_time ? ", " : " + ", view->members[i].label);
		if (with_time) {
			out_char(out, ' ');
			out_fixed(out, efficiency_core_time(&sheet->efficiency, (int)i), 0, 0);
			out_char(out, '%');
		}
	}
	if (!with_time)
		out_printf(out, ". %s", view_explanation(view));
}
