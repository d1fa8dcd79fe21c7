#include "view/memory/memory_levels_view.h"

#include "profile/memory_place.h"

#include <inttypes.h>
#include <math.h>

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

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : NAN;
}

/* Without the header's ranges, every address would be in one row of unknowns. */
static bool is_shown(const struct memory_levels *levels, enum level_table table)
{
	return levels->tables[table].rows.count &&
	       (table != TABLE_OF_NODES ||
		(int)levels->tables[table].rows.items[0].value != NO_NODE);
}

static void print_table(struct out *out, const struct memory_levels *levels, enum level_table table,
			int width, struct out *text)
{
	uint64_t latency = levels->tables[table].latency, samples = levels->tables[table].samples,
		 largest = 1;

	VEC_FOREACH(row, &levels->tables[table].rows)
		largest = MAX(largest, latency ? row->figures.latency : row->figures.samples);
	out_printf(out, "# %-*s%*s %*s %*s %*s\n", width + 2, tables[table].title, SAMPLES_WIDTH,
		   "Samples", SHARE_WIDTH + 1, latency ? "Latency" : "Share", CYCLES_WIDTH,
		   "Median", CYCLES_WIDTH, "p99");
	VEC_FOREACH(row, &levels->tables[table].rows) {
		const struct latency_figures *figures = &row->figures;
		uint64_t part = latency ? figures->latency : figures->samples;

		out_printf(out, "#   %-*s%*" PRIu64 " ", width, row_name(table, row->value, text),
			   SAMPLES_WIDTH, figures->samples);
		out_fixed(out, percent(part, latency ? latency : samples), SHARE_WIDTH, 2);
		if (figures->latency)
			out_printf(out, "%% %*" PRIu64 " %*" PRIu64, CYCLES_WIDTH, figures->median,
				   CYCLES_WIDTH, figures->p99);
		else
			out_printf(out, "%% %*s %*s", CYCLES_WIDTH, "-", CYCLES_WIDTH, "-");
		out_text(out, "  |");
		out_repeat(out, '#', lround(BAR_WIDTH * (double)part / (double)largest));
		out_char(out, '\n');
	}
	out_printf(out, "#   %-*s%*" PRIu64 "\n#\n", width, "Total", SAMPLES_WIDTH, samples);
}

struct tacho_error *print_memory_levels(struct out *out, const struct memory_levels *levels)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	size_t width = 0;

	for (enum level_table table = 0; table < LEVEL_TABLE_COUNT; table++) {
		VEC_FOREACH(row, &levels->tables[table].rows) {
			row_name(table, row->value, &text);
			width = MAX(width, MAX(text.length, strlen(tables[table].title)));
		}
	}
	if (width)
		out_text(out, "# Memory hierarchy: each row's share of the summed latency; median "
			      "and p99 in cycles\n#\n");
	for (enum level_table table = 0; table < LEVEL_TABLE_COUNT; table++)
		if (is_shown(levels, table))
			print_table(out, levels, table, (int)width, &text);
	return out_flush(&text);
}

struct tacho_error *json_out_place(struct json_out *json, uint32_t place)
{
	static const char *const outcomes[] = {NULL, "hit", "miss", "hit or miss"};
	struct data_source source = data_source_of_place(place);
	AUTO_OUT struct out text = OUT_MEMORY;

	json_out_string(json, "name", row_name(TABLE_OF_LOADS, place, &text));
	json_out_string(json, "level", memory_level_name(source.level));
	json_out_bool(json, "remote", source.remote);
	json_out_double(json, "hops", source.hops ? source.hops - 1.0 : NAN);
	json_out_string(json, "outcome", outcomes[source.outcome]);
	return out_flush(&text);
}

static void json_out_figures(struct json_out *json, const struct latency_figures *figures,
			     uint64_t whole_latency)
{
	json_out_u64(json, "samples", figures->samples);
	json_out_u64(json, "weight", figures->latency);
	json_out_double(json, "latency_percent", percent(figures->latency, whole_latency));
	json_out_double(json, "median_latency", figures->latency ? (double)figures->median : NAN);
	json_out_double(json, "p99_latency", figures->latency ? (double)figures->p99 : NAN);
}

struct tacho_error *json_out_memory_levels(struct json_out *json,
					   const struct memory_levels *levels)
{
	json_out_begin_array(json, "hierarchy");
	for (enum level_table table = 0; table < TABLE_OF_NODES; table++) {
		VEC_FOREACH(row, &levels->tables[table].rows) {
			json_out_begin_object(json, NULL);
			json_out_string(json, "operation", tables[table].operation);
			TRY(json_out_place(json, row->value));
			json_out_figures(json, &row->figures, levels->tables[table].latency);
			json_out_end_object(json);
		}
	}
	json_out_end_array(json);
	json_out_begin_array(json, "nodes");
	VEC_FOREACH(row, &levels->tables[TABLE_OF_NODES].rows) {
		json_out_begin_object(json, NULL);
		json_out_double(json, "node",
				(int)row->value == NO_NODE ? NAN : (double)row->value);
		json_out_figures(json, &row->figures, levels->tables[TABLE_OF_NODES].latency);
		json_out_end_object(json);
	}
	json_out_end_array(json);
	return NULL;
}
