#include "table/markdown.h"

#include "base/escape.h"

void out_markdown_text(struct out *out, const char *text)
{
	AUTO_OUT struct out plain = OUT_MEMORY;
	size_t fence = 1, run = 0;

	out_terminal_text(&plain, text, 0);
	text = out_string(&plain);
	if (!strpbrk(text, "\\`*_[]<>|&~@#:$!") && !strstr(text, "www.")) {
		out_text(out, text);
	} else {
		/* A code span, since a backslash does not stop a mention or a bare link. */
		for (const char *c = text; *c; c++) {
			run = *c == '`' ? run + 1 : 0;
			fence = MAX(fence, run + 1);
		}
		out_repeat(out, '`', (long)fence);
		out_repeat(out, ' ', fence > 1);
		for (const char *c = text; *c; c++) {
			out_repeat(out, '\\', *c == '|');
			out_char(out, *c);
		}
		out_repeat(out, ' ', fence > 1);
		out_repeat(out, '`', (long)fence);
	}
	out->failure = out->failure ?: plain.failure;
}

static struct tacho_error *print_row(struct out *out, const struct table *table, size_t row)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	struct cell cell;

	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].header)
			continue;
		TRY(table_cell(table, row, i, &scratch, &cell));
		out_text(out, "| ");
		out_markdown_text(out, cell_text(&cell, &scratch));
		out_char(out, ' ');
	}
	out_text(out, "|\n");
	return out_flush(&scratch.text);
}

struct tacho_error *table_print_markdown(struct out *out, const struct table *table)
{
	const struct table_column *end = table->columns + table->column_count;

	for (const struct table_column *column = table->columns; column < end; column++)
		if (column->header)
			out_printf(out, "| %s ", column->header);
	out_text(out, "|\n");
	for (const struct table_column *column = table->columns; column < end; column++)
		if (column->header)
			out_text(out, column->width < 0 ? "|---" : "|--:");
	out_text(out, "|\n");
	for (size_t row = 0; row < table->row_count; row++)
		TRY(print_row(out, table, row));
	return NULL;
}
