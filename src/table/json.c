#include "table/json.h"

static struct tacho_error *put_cell(struct json_out *json, const char *key, const struct cell *cell)
{
	switch (cell->kind) {
	case CELL_NONE:
		break;
	case CELL_UNKNOWN:
	case CELL_TEXT:
		json_out_string(json, key, cell->kind == CELL_TEXT ? cell->text : NULL);
		break;
	case CELL_COUNT:
		json_out_u64(json, key, cell->count);
		break;
	case CELL_INTEGER:
		json_out_i64(json, key, cell->integer);
		break;
	case CELL_ADDRESS:
		json_out_address(json, key, cell->count);
		break;
	case CELL_FLAG:
		json_out_bool(json, key, cell->count);
		break;
	case CELL_NUMBER:
	case CELL_PERCENT:
		if (!json->in_perf_layout || !isfinite(cell->number)) {
			json_out_double(json, key, cell->number);
			break;
		}
		json_out_key(json, key);
		out_fixed(json->out, cell->number, 0,
			  cell->kind == CELL_PERCENT ? 2 : cell->decimals);
		break;
	case CELL_TABLE:
		return json_out_table(json, key, cell->table);
	}
	return NULL;
}

static struct tacho_error *put_row(struct json_out *json, const char *key,
				   const struct table *table, size_t row)
{
	if (table->shape == TABLE_OF_VALUES)
		return json_out_row(json, table, row);
	json_out_begin_object(json, key);
	TRY(json_out_row(json, table, row));
	json_out_end_object(json);
	return NULL;
}

struct tacho_error *json_out_row(struct json_out *json, const struct table *table, size_t row)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	struct cell cell;

	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].name && table->shape != TABLE_OF_VALUES)
			continue;
		TRY(table_cell(table, row, i, &scratch, &cell));
		TRY(put_cell(json, table->columns[i].name, &cell));
	}
	return NULL;
}

struct tacho_error *json_out_table(struct json_out *json, const char *key,
				   const struct table *table)
{
	if (table->shape == TABLE_OF_ONE_ROW)
		return put_row(json, key, table, 0);
	json_out_begin_array(json, key);
	for (size_t row = 0; row < table->row_count; row++)
		TRY(put_row(json, NULL, table, row));
	json_out_end_array(json);
	return NULL;
}

struct tacho_error *table_print_json_lines(struct out *out, const struct table *table)
{
	for (size_t row = 0; row < table->row_count; row++) {
		TRY(put_row(&(struct json_out){.out = out, .in_perf_layout = true}, NULL, table,
			    row));
		out_char(out, '\n');
	}
	return NULL;
}
