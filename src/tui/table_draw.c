#include "tui/table_draw.h"

struct tacho_error *table_draw_row(const struct table_drawing *drawing, size_t row, char mark,
				   enum style style, struct pen *pen)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	const struct table *table = drawing->table;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct table_column *column = &table->columns[i];
		bool orders = row == HEADER_ROW && drawing->ordering_column == (int)i;
		struct cell cell = TEXT_CELL(column->header);
		int width = drawing->widths[i];

		if (!column->header || (!width && drawing->cuts))
			continue;
		if (row != HEADER_ROW)
			TRY(table_cell(table, row, i, &scratch, &cell));
		const char *text = cell_text(&cell, &scratch);
		int cells = text_cells(pen->tui, text);

		if (orders)
			pen_field(pen, STYLE_WARNING, glyph(pen->tui, "▼", "*"), column->gap);
		else
			pen_field(pen, STYLE_ACCENT, (char[]){mark, '\0'}, -column->gap);
		mark = '\0';
		if (!drawing->cuts && cells > abs(width))
			width = cells;
		else if (width < 0 && i + 1 == table->column_count)
			width = MIN(pen->x - pen->right, 0);
		pen_field(pen,
			  orders ? STYLE_WARNING
			  : style == STYLE_PLAIN && cell.kind == CELL_PERCENT
				  ? style_of_share(cell.number)
				  : style,
			  text, width);
	}
	return out_flush(&scratch.text);
}
