/* A sheet's columns, and the lines above them. */

#include "base/escape.h"
#include "profile/core_type.h"
#include "tui/sheet.h"

#include <inttypes.h>

enum { SHARE_WIDTH = sizeof("100.00%") - 1, IPC_WIDTH = sizeof("1.00") - 1 };

static struct tacho_error *add_column(struct sheet *sheet, struct column column, const char *group)
{
	const char *header =
		group ? column.measure->header : column_header(sheet->histogram, &column);
	bool is_share = column.measure && column.measure->is_share;

	if (!group && column.member != WHOLE_VIEW && view_is_merged(sheet->histogram->view))
		header = core_type_short_name(header);
	return histogram_table_add(&sheet->rows, column,
				   (struct table_column){.header = header,
							 .width = is_share     ? SHARE_WIDTH
								  : column.key ? -IPC_WIDTH
									       : IPC_WIDTH,
							 .gap = group ? 1 : 2,
							 .fits_cells = !is_share,
							 .group = group});
}

static struct tacho_error *add_time_columns(struct sheet *sheet)
{
	const struct event_view *view = sheet->efficiency.instructions;

	TRY(add_column(sheet, (struct column){.measure = MEASURE(TIME), .member = WHOLE_VIEW},
		       NULL));
	for (int i = 0; (size_t)i < view->member_count; i++) {
		const char *group = core_type_short_name(view->members[i].label);

		TRY(add_column(sheet, (struct column){.measure = MEASURE(TIME), .member = i},
			       group));
		TRY(add_column(sheet, (struct column){.measure = MEASURE(IPC), .member = i},
			       group));
	}
	return NULL;
}

/* Time and IPC go between the instructions and the first other column. */
static struct tacho_error *choose_efficiency_columns(struct sheet *sheet)
{
	const struct layout *layout = &sheet->options.layout;
	bool has_time = false;

	for (size_t i = 0; i < layout->field_count; i++) {
		struct column column = layout->fields[i];

		if (column.measure == MEASURE(SELF)) {
			column.measure = MEASURE(INSTRUCTIONS);
		} else if (column.measure == MEASURE(CHILDREN)) {
			column.measure = MEASURE(CHILDREN_INSTRUCTIONS);
		} else if (!has_time) {
			TRY(add_time_columns(sheet));
			has_time = true;
		}
		if (column.measure == MEASURE(PERIOD))
			column.measure = MEASURE(INSTRUCTION_COUNT);
		TRY(add_column(sheet, column, NULL));
	}
	return has_time ? NULL : add_time_columns(sheet);
}

struct tacho_error *sheet_choose_columns(struct sheet *sheet)
{
	AUTO_VEC column_vec columns = {0};

	histogram_table_start(&sheet->rows, sheet->histogram);
	TRY(sheet_shows_efficiency(sheet)
		    ? choose_efficiency_columns(sheet)
		    : layout_columns(&sheet->options.layout, sheet_view(sheet), &columns));
	VEC_FOREACH(column, &columns)
		TRY(add_column(sheet, *column, column->measure ? column->measure->group : NULL));
	/* A last key takes the rest of the line. */
	struct table_column *last = &sheet->rows.looks.items[sheet->rows.looks.count - 1];

	last->fits_cells &= last->width > 0;
	return NULL;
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
