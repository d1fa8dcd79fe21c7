/* A table with a separator between its cells. */
#include "base/escape.h"
#include "table/text.h"

static struct tacho_error *put_unquoted(struct out *out, const char *text, const char *separator,
					bool is_text, struct arena *arena)
{
	char *copy = arena_string(arena, text + strspn(text, " "));

	TRY_ALLOC(copy);
	for (char *found = copy; is_text && (found = strstr(found, separator)); found++)
		*found = *separator == '.' ? '_' : '.';
	out_terminal_text(out, copy, 0);
	return NULL;
}

static struct tacho_error *print_line(struct out *out, const struct table *table, size_t row,
				      const struct text_style *style, struct cell_scratch *scratch)
{
	const char *separator = "";

	for (size_t i = 0; i < table->column_count; i++) {
		struct cell cell = TEXT_CELL(table->columns[i].header);

		if (!cell.text)
			continue;
		if (row != HEADER_ROW)
			TRY(table_cell(table, row, i, scratch, &cell));
		out_text(out, separator);
		separator = style->separator;
		if (style->never_quotes)
			TRY(put_unquoted(out, cell_text(&cell, scratch), separator,
					 table->columns[i].width < 0, &scratch->arena));
		else
			out_csv_field(out, cell_text(&cell, scratch), separator);
	}
	out_char(out, '\n');
	return row != HEADER_ROW && style->after_row ? style->after_row(table, row, out) : NULL;
}

struct tacho_error *table_print_csv(struct out *out, const struct table *table,
				    const struct text_style *style)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;

	if (!style->hides_header) {
		out_text(out, style->header_is_comment ? "# " : "");
		TRY(print_line(out, table, HEADER_ROW, style, &scratch));
	}
	for (size_t row = 0; row < table->row_count && !out->failure; row++)
		TRY(print_line(out, table, row, style, &scratch));
	return out_flush(&scratch.text);
}
