#include "view/sched/timed_tables.h"

#include "base/escape.h"
#include "table/json.h"

struct time_unit {
	uint64_t last_digit_ns;
	int decimals;
	const char *mark;
};

static struct time_unit unit_for(uint64_t ns, enum time_style style)
{
	static const char *const marks[] = {" ns", " us", " ms", " s "};
	struct time_unit unit = {.last_digit_ns = 1, .mark = marks[0]};

	if (style <= IN_SECONDS_MARKED)
		return (struct time_unit){.last_digit_ns = NS_PER_US,
					  .decimals = 6,
					  .mark = style == IN_SECONDS ? "" : " s"};
	if (style <= IN_MS_MARKED)
		return (struct time_unit){.last_digit_ns = NS_PER_US,
					  .decimals = 3,
					  .mark = style == IN_MS ? "" : " ms"};
	for (uint64_t i = 1, size = NS_PER_US; i < ARRAY_SIZE(marks) && ns >= size;
	     i++, size *= 1000)
		unit = (struct time_unit){.last_digit_ns =
						  size / (style == IN_ANY_UNIT ? 1000 : 100),
					  .decimals = style == IN_ANY_UNIT ? 3 : 2,
					  .mark = marks[i]};
	return unit;
}

struct cell time_cell(uint64_t ns, enum time_style style, char text[TIME_TEXT_SIZE])
{
	if (ns == UNKNOWN_TIME)
		return (struct cell){.kind = CELL_UNKNOWN};
	struct time_unit unit = unit_for(ns, style);
	char *next = text + TIME_TEXT_SIZE - sizeof(" ms");
	/* A moment is cut as 'script' cuts it, so that one finds the other's. */
	bool rounds =
		style > IN_SECONDS_MARKED && ns % unit.last_digit_ns * 2 >= unit.last_digit_ns;
	uint64_t digits = ns / unit.last_digit_ns + rounds;

	memcpy(next, unit.mark, strlen(unit.mark) + 1);
	for (int place = 0; digits || place <= unit.decimals; place++, digits /= 10) {
		if (place && place == unit.decimals)
			*--next = '.';
		*--next = (char)('0' + digits % 10);
	}
	return COUNT_CELL(ns, .shown = next);
}

struct tacho_error *scratch_time_cell(struct cell_scratch *scratch, uint64_t ns,
				      enum time_style style, struct cell *cell)
{
	static const char room[TIME_TEXT_SIZE];

	out_bytes(&scratch->text, room, sizeof(room));
	TRY_ALLOC(!scratch->text.failure);
	*cell = time_cell(ns, style, scratch->text.bytes);
	return NULL;
}

struct cell scratch_cpu_cell(struct cell_scratch *scratch, int cpu)
{
	if (cpu < 0)
		return (struct cell){.kind = CELL_UNKNOWN};
	out_char(&scratch->text, '[');
	out_zero_padded(&scratch->text, (uint64_t)cpu, 4);
	out_char(&scratch->text, ']');
	return INTEGER_CELL(cpu, .shown = out_string(&scratch->text));
}

static struct tacho_error *print_barred_row(struct out *out, const struct table *table,
					    const int *widths, size_t row)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	struct cell cell;

	out_char(out, ' ');
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].header)
			continue;
		if (row != HEADER_ROW)
			TRY(table_cell(table, row, i, &scratch, &cell));
		out_char(out, ' ');
		out_terminal_text(out,
				  row == HEADER_ROW ? table->columns[i].header
						    : cell_text(&cell, &scratch),
				  widths[i]);
		out_text(out, " |");
	}
	out_char(out, '\n');
	return NULL;
}

static void print_rule(struct out *out, const struct table *table, const int *widths)
{
	out_char(out, ' ');
	for (size_t i = 0; i < table->column_count; i++)
		out_repeat(out, '-', table->columns[i].header ? abs(widths[i]) + 3 : 0);
	out_char(out, '\n');
}

struct tacho_error *print_ruled_table(struct out *out, const struct table *table)
{
	AUTO_VEC int_vec widths = {0};

	TRY(table_measure(table, &widths));
	out_char(out, '\n');
	print_rule(out, table, widths.items);
	TRY(print_barred_row(out, table, widths.items, HEADER_ROW));
	print_rule(out, table, widths.items);
	for (size_t row = 0; row < table->row_count; row++)
		TRY(print_barred_row(out, table, widths.items, row));
	print_rule(out, table, widths.items);
	return NULL;
}

struct tacho_error *row_feed_start(struct row_feed *feed, const struct table *table,
				   size_t row_size, const char *const *second_headers)
{
	struct out *heading = &feed->heading;

	feed->table = *table;
	feed->table.context = feed;
	feed->context = table->context;
	feed->row_size = row_size;
	feed->rows = *heading = OUT_MEMORY;
	TRY(table_measure(&feed->table, &feed->widths));
	if (!second_headers)
		return NULL;
	TRY(table_print_row(heading, &feed->table, feed->widths.items, HEADER_ROW));
	for (int dashes = 0; dashes <= 1; dashes++) {
		for (size_t i = 0; i < table->column_count; i++) {
			if (!table->columns[i].header || !*table->columns[i].header)
				continue;
			out_repeat(heading, ' ', table->columns[i].gap);
			if (dashes)
				out_repeat(heading, '-', abs(feed->widths.items[i]));
			else
				out_padded(heading, second_headers[i] ? second_headers[i] : "",
					   feed->widths.items[i]);
		}
		while (heading->length && heading->bytes[heading->length - 1] == ' ')
			heading->length--;
		out_char(heading, '\n');
	}
	return out_flush(heading);
}

static void begin(struct row_feed *feed)
{
	if (feed->json) {
		json_out_begin_object(feed->json, NULL);
		json_out_begin_array(feed->json, feed->key);
	} else {
		out_text(feed->out, out_string(&feed->heading));
	}
	feed->has_begun = true;
}

static struct tacho_error *write_row(struct row_feed *feed)
{
	if (feed->json) {
		json_out_begin_object(feed->json, NULL);
		TRY(json_out_row(feed->json, &feed->table, 0));
		json_out_end_object(feed->json);
	} else {
		TRY(table_print_row(feed->out, &feed->table, feed->widths.items, 0));
	}
	feed->table.row_count = feed->rows.length = 0;
	if (feed->texts.blocks)
		arena_free(&feed->texts);
	return NULL;
}

struct tacho_error *row_feed_add(struct row_feed *feed, const void *row)
{
	if (feed->out && !feed->has_begun)
		begin(feed);
	if (feed->json || !feed->out || !feed->print_quickly ||
	    !feed->print_quickly(feed->context, row, feed->out)) {
		out_bytes(&feed->rows, row, feed->row_size);
		TRY_ALLOC(!feed->rows.failure);
		feed->table.row_count++;
		if (feed->out)
			TRY(write_row(feed));
	}
	return feed->out && feed->out->failure ? out_flush(feed->out) : NULL;
}

void row_feed_finish(struct row_feed *feed)
{
	if (feed->out && !feed->has_begun)
		begin(feed);
	if (feed->json)
		json_out_end_array(feed->json);
}

void row_feed_free(struct row_feed *feed)
{
	out_free(&feed->heading);
	out_free(&feed->rows);
	VEC_FREE(&feed->widths);
	arena_free(&feed->texts);
}
