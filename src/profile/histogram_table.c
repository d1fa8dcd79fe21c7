#include "profile/histogram_table.h"

enum { FETCH_AHEAD = 6 };

struct tacho_error *histogram_table_cell(const struct table *table, size_t index, size_t place,
					 struct cell_scratch *scratch, struct cell *cell)
{
	const struct histogram_table *own = table->context;
	const struct histogram *histogram = own->histogram;
	const struct column *column = &own->columns.items[place];
	const struct row *row = &histogram->rows.items[index];

	*cell = column->key
			? sort_key_cell(column->key, histogram->profile,
					row_value(histogram, row, (size_t)own->places.items[place]),
					&scratch->text)
			: column_cell(histogram, row, column);
	return NULL;
}

/* Sorted rows are in no order in memory, so what the next few need is fetched now. */
static void identify(const struct table *table, size_t index, uint64_t *ids)
{
	const struct histogram_table *own = table->context;
	const struct histogram *histogram = own->histogram;
	const struct frames *frames = &histogram->profile->stream->frames;
	const struct row *row = &histogram->rows.items[index];
	uint64_t values[SORT_KEY_LIMIT];

	if (index + 2 * FETCH_AHEAD < table->row_count) {
		row_prefetch_key(histogram, row, FETCH_AHEAD);
		PREFETCH_WHOLE(row_totals(histogram, &row[2 * FETCH_AHEAD], 0, false));
		PREFETCH_WHOLE(&frames->frames.items[row[2 * FETCH_AHEAD].frame]);
		PREFETCH_WHOLE(frame_function(frames, row[FETCH_AHEAD].frame));
	}
	unpack_numbers(row_key(histogram, row).bytes, values, histogram->options.keys.count);
	for (size_t i = 0; i < table->column_count; i++)
		ids[i] = own->places.items[i] < 0 ? 0 : values[own->places.items[i]];
}

void histogram_table_start(struct histogram_table *table, const struct histogram *histogram)
{
	table->table = (struct table){.row_count = histogram->rows.count,
				      .cell = histogram_table_cell,
				      .identify = identify,
				      .context = table,
				      .is_thread_safe = true};
	table->histogram = histogram;
	table->columns.count = table->looks.count = table->places.count = 0;
}

struct tacho_error *histogram_table_add(struct histogram_table *table, struct column column,
					struct table_column look)
{
	look.repeats = column.key;
	TRY(VEC_PUSH(&table->columns, column));
	TRY(VEC_PUSH(&table->places, key_list_find(&table->histogram->options.keys, column.key)));
	TRY(VEC_PUSH(&table->looks, look));
	table->table.columns = table->looks.items;
	table->table.column_count = table->looks.count;
	table->table.is_thread_safe &= !column.key || column.key->is_thread_safe;
	return NULL;
}

void histogram_table_free(struct histogram_table *table)
{
	VEC_FREE(&table->columns);
	VEC_FREE(&table->looks);
	VEC_FREE(&table->places);
}
