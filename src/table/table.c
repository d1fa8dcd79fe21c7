#include "table/table.h"

#include <string.h>

struct table *table_new(struct arena *arena, const struct table_column *columns, size_t count)
{
	struct table table = {.columns = columns, .column_count = count, .arena = arena};

	return arena_copy(arena, &table, sizeof(table));
}

struct table *table_of_values(struct arena *arena)
{
	static const struct table_column column = {0};
	struct table *table = table_new(arena, &column, 1);

	if (table)
		table->shape = TABLE_OF_VALUES;
	return table;
}

struct tacho_error *table_add(struct table *table, const struct cell *cells, size_t count)
{
	TRY_ALLOC(table);
	size_t used = table->row_count * table->column_count;

	if (table->row_count == table->row_capacity) {
		struct cell *more =
			arena_array(table->arena, 2 * used + table->column_count, sizeof(*more));

		TRY_ALLOC(more);
		table->cells = used ? memcpy(more, table->cells, used * sizeof(*more)) : more;
		table->row_capacity = 2 * table->row_count + 1;
	}
	for (size_t i = 0; i < MIN(count, table->column_count); i++) {
		struct cell *cell = &table->cells[used + i];

		*cell = cells[i];
		if (cell->kind == CELL_TEXT && cell->text)
			cell->text = arena_string(table->arena, cell->text);
		if (cell->shown)
			cell->shown = arena_string(table->arena, cell->shown);
	}
	TRY_ALLOC(!table->arena->has_failed);
	table->row_count++;
	return NULL;
}

void cell_scratch_free(struct cell_scratch *scratch)
{
	out_free(&scratch->text);
	arena_free(&scratch->arena);
}

struct tacho_error *table_cell(const struct table *table, size_t row, size_t column,
			       struct cell_scratch *scratch, struct cell *cell)
{
	scratch->text.length = 0;
	if (scratch->arena.blocks)
		arena_free(&scratch->arena);
	if (table->cell)
		TRY(table->cell(table, row, column, scratch, cell));
	else
		*cell = table->cells[row * table->column_count + column];
	if ((cell->kind == CELL_TEXT && !cell->text) ||
	    ((cell->kind == CELL_NUMBER || cell->kind == CELL_PERCENT) && isnan(cell->number)))
		cell->kind = CELL_UNKNOWN;
	TRY_ALLOC(!scratch->text.failure && (cell->kind != CELL_TABLE || cell->table));
	return NULL;
}

const char *cell_text(const struct cell *cell, struct cell_scratch *scratch)
{
	struct out *out = &scratch->text;

	if (cell->shown || cell->kind == CELL_TEXT)
		return cell->shown ? cell->shown : cell->text;
	out->length = 0;
	switch (cell->kind) {
	case CELL_COUNT:
		out_u64(out, cell->count, 0);
		break;
	case CELL_INTEGER:
		out_i64(out, cell->integer, 0);
		break;
	case CELL_ADDRESS:
		out_text(out, "0x");
		out_hex(out, cell->count, 0);
		break;
	case CELL_NUMBER:
		out_fixed(out, cell->number, 0, cell->decimals);
		break;
	case CELL_PERCENT:
		out_percent(out, cell->number);
		break;
	case CELL_FLAG:
		return cell->count ? "yes" : "no";
	default:
		return cell->kind == CELL_UNKNOWN ? "-" : "";
	}
	if (cell->suffix)
		out_text(out, cell->suffix);
	return out_string(out);
}

const struct table *table_children(const struct table *table, size_t row)
{
	for (size_t i = 0; table->cells && i < table->column_count; i++) {
		const struct cell *cell = &table->cells[row * table->column_count + i];

		if (cell->kind == CELL_TABLE && table->columns[i].header && !cell->shown)
			return cell->table;
	}
	return NULL;
}

bool table_has_headers(const struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].header && *table->columns[i].header)
			return true;
	return false;
}
