#include "view/memory/memory_levels_view.h"

#include "profile/memory/memory_place.h"

#include <inttypes.h>
#include <math.h>

#include "table/json.h"
#include "table/text.h"

enum { BAR_WIDTH = 20, SAMPLES_WIDTH = 10, SHARE_WIDTH = 7, CYCLES_WIDTH = 7 };

static const struct {
	const char *title, *operation;
} tables[] = {
	[TABLE_OF_LOADS] = {"Loads by level", "load"},
	[TABLE_OF_STORES] = {"Stores by level", "store"},
	[TABLE_OF_OTHERS] = {"Other operations by level", "other"},
	[TABLE_OF_NODES] = {"Accesses by node of memory"},
};

static const char *row_name(enum level_table table, uint32_t value, struct out *text)
{
	text->length = 0;
	if (table != TABLE_OF_NODES)
		data_source_facet_name(FACET_PLACE, value, text);
	else if ((int)value == NO_NODE)
		out_text(text, "N/A");
	else
		out_printf(text, "node %" PRIu32, value);
	return out_string(text);
}

void describe_place(const char *operation, uint32_t place, struct out *text, struct cell *cells)
{
	static const char *const outcomes[] = {NULL, "hit", "miss", "hit or miss"};
	struct data_source source = data_source_of_place(place);

	*cells++ = TEXT_CELL(operation);
	*cells++ = TEXT_CELL(row_name(TABLE_OF_LOADS, place, text));
	*cells++ = TEXT_CELL(memory_level_name(source.level));
	*cells++ = FLAG_CELL(source.remote);
	*cells++ = NUMBER_CELL(source.hops ? source.hops - 1.0 : NAN);
	*cells = TEXT_CELL(outcomes[source.outcome]);
}

enum { NAME_COLUMN = PLACE_COLUMN_COUNT + 1, SHARE_COLUMN = NAME_COLUMN + 4 };

static const struct table_column level_columns[] = {
	PLACE_COLUMNS,
	{"node"},
	{NULL, ""},
	{"samples", "Samples", SAMPLES_WIDTH},
	{"weight"},
	{"latency_percent"},
	{NULL, "Latency", SHARE_WIDTH + 1, 1},
	{"median_latency", "Median", CYCLES_WIDTH, 1},
	{"p99_latency", "p99", CYCLES_WIDTH, 1},
	{NULL, "", -1, 2},
};

/* Sets the sums of samples and of latency. */
static struct tacho_error *add_rows(struct table *table, struct memory_levels *levels,
				    enum level_table which, uint64_t *samples, uint64_t *latency)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	uint64_t largest = 1;

	*samples = *latency = 0;
	VEC_FOREACH(row, &levels->tables[which]) {
		*samples += row->latencies.count;
		*latency += row->latencies.sum;
	}
	VEC_FOREACH(row, &levels->tables[which])
		largest = MAX(largest, *latency ? row->latencies.sum : row->latencies.count);
	VEC_FOREACH(row, &levels->tables[which]) {
		struct distribution *own = &row->latencies;
		double part = (double)(*latency ? own->sum : own->count);
		struct cell cells[] = {
			[NAME_COLUMN] = TEXT_CELL(arena_format(table->arena, "  %s",
							       row_name(which, row->value, &text))),
			COUNT_CELL(own->count),
			COUNT_CELL(own->sum),
			PERCENT_CELL(*latency ? percent_of(part, (double)*latency) : NAN),
			NUMBER_CELL(percent_of(part, (double)(*latency ? *latency : *samples)),
				    .decimals = 2, .suffix = "%"),
			NUMBER_CELL(own->sum ? (double)distribution_percentile(own, 50) : NAN),
			NUMBER_CELL(own->sum ? (double)distribution_percentile(own, 99) : NAN),
			TEXT_CELL(arena_format(table->arena, "|%.*s",
					       (int)lround(BAR_WIDTH * part / (double)largest),
					       "####################"))};

		if (which == TABLE_OF_NODES)
			cells[PLACE_COLUMN_COUNT] =
				NUMBER_CELL((int)row->value == NO_NODE ? NAN : (double)row->value);
		else
			describe_place(tables[which].operation, row->value, &text, cells);
		TRY(table_add(table, cells, ARRAY_SIZE(cells)));
	}
	return out_flush(&text);
}

static struct tacho_error *print_table(struct out *out, struct memory_levels *levels,
				       enum level_table which, int width)
{
	AUTO(arena_free) struct arena arena = {0};
	struct table_column columns[ARRAY_SIZE(level_columns)];
	struct table *table = table_new(&arena, memcpy(columns, level_columns, sizeof(columns)),
					ARRAY_SIZE(columns));
	uint64_t samples, latency;

	TRY_ALLOC(table);
	TRY(add_rows(table, levels, which, &samples, &latency));
	TRY(TABLE_ADD(table, [NAME_COLUMN] = TEXT_CELL("  Total"), COUNT_CELL(samples)));
	columns[NAME_COLUMN] =
		(struct table_column){.header = tables[which].title, .width = -width - 2};
	columns[SHARE_COLUMN].header = latency ? "Latency" : "Share";
	TRY(table_print(out, table, &(struct text_style){.lead = "# "}));
	out_text(out, "#\n");
	return NULL;
}

struct tacho_error *print_memory_levels(struct out *out, struct memory_levels *levels)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	size_t width = 0;

	for (enum level_table table = 0; table < LEVEL_TABLE_COUNT; table++) {
		VEC_FOREACH(row, &levels->tables[table]) {
			row_name(table, row->value, &text);
			width = MAX(width, MAX(text.length, strlen(tables[table].title)));
		}
	}
	if (width)
		out_text(out, "# Memory hierarchy: each row's share of the summed latency; median "
			      "and p99 in cycles\n#\n");
	/* Without the header's ranges, every address would be in one row of unknown nodes. */
	for (enum level_table table = 0; table < LEVEL_TABLE_COUNT; table++)
		if (levels->tables[table].count &&
		    (int)levels->tables[table].items[0].value != NO_NODE)
			TRY(print_table(out, levels, table, (int)width));
	return out_flush(&text);
}

struct tacho_error *json_out_memory_levels(struct json_out *json, struct memory_levels *levels)
{
	AUTO(arena_free) struct arena arena = {0};
	struct table *hierarchy = TABLE_NEW(&arena, level_columns),
		     *nodes = TABLE_NEW(&arena, level_columns);
	uint64_t samples, latency;

	TRY_ALLOC(hierarchy && nodes);
	for (enum level_table table = 0; table < LEVEL_TABLE_COUNT; table++)
		TRY(add_rows(table == TABLE_OF_NODES ? nodes : hierarchy, levels, table, &samples,
			     &latency));
	TRY(json_out_table(json, "hierarchy", hierarchy));
	return json_out_table(json, "nodes", nodes);
}
