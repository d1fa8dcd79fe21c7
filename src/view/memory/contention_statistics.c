/* The counts that open the report of 'c2c'. */
#include "view/memory/contention_view.h"
#include "view/memory/memory_levels_view.h"

enum { LABEL_WIDTH = 44, COUNT_WIDTH = 11, RULE_WIDTH = 60 };

/* Those that no sample had say so too. */
static struct tacho_error *list_every_level(struct access_counts *counts)
{
	for (enum memory_level level = 0; level < LEVEL_SEVERAL; level++) {
		bool listed = false;

		VEC_FOREACH(known, &counts->levels) {
			struct data_source place = data_source_of_place(known->place);

			listed |=
				known->kind == ACCESS_LOAD && place.level == level && !place.remote;
		}
		if (!listed)
			TRY(access_counts_add_level(
				counts,
				(struct level_count){
					.kind = ACCESS_LOAD,
					.place = data_source_facet(
						&(struct data_source){.level = level,
								      .outcome = OUTCOME_HIT},
						FACET_PLACE)}));
	}
	return NULL;
}

static struct tacho_error *add_section(struct table *sections, const char *title,
				       struct table **counts)
{
	static const struct table_column columns[] = {
		{NULL, "", -LABEL_WIDTH, 2}, {NULL, ""}, {NULL, "", COUNT_WIDTH}};
	char *rule = arena_format(sections->arena, "=== %s %*s", title,
				  RULE_WIDTH - (int)strlen(title) - 5, "");

	if (rule)
		memset(rule + strlen(title) + 5, '=', RULE_WIDTH - strlen(title) - 5);
	*counts = TABLE_NEW(sections->arena, columns);
	return TABLE_ADD(sections, TEXT_CELL(rule), TABLE_CELL(*counts));
}

static struct tacho_error *add_count(struct table *counts, const char *label, uint64_t count)
{
	return TABLE_ADD(counts, TEXT_CELL(label), TEXT_CELL(":"), COUNT_CELL(count));
}

static struct tacho_error *add_levels(struct table *counts, const struct access_counts *total,
				      unsigned kind, const char *noun)
{
	AUTO_OUT struct out label = OUT_MEMORY;

	VEC_FOREACH(level, &total->levels) {
		label.length = 0;
		out_printf(&label, "  %s ", noun);
		data_source_facet_name(FACET_PLACE, level->place, &label);
		if (level->kind == kind)
			TRY(add_count(counts, out_string(&label), level->samples));
	}
	return out_flush(&label);
}

struct tacho_error *contention_statistics(struct contention *contention, struct table **table)
{
	static const struct table_column columns[] = {{NULL, "", -1}, {NULL, ""}};
	static const char *const names[] = {"Local HITM", "Remote HITM", "Local Peer",
					    "Remote Peer"};
	const struct access_counts *total = &contention->total,
				   *shared = &contention->on_contended_lines;
	struct arena *arena = &contention->texts;
	struct table *counts;

	TRY_ALLOC(*table = TABLE_NEW(arena, columns));
	TRY(list_every_level(&contention->total));
	TRY(add_section(*table, "Trace Event Information", &counts));
	TRY(add_count(counts, "Total records", total->samples));
	TRY(add_count(counts, "Load Operations", total->loads));
	TRY(add_levels(counts, total, ACCESS_LOAD, "Load"));
	TRY(add_count(counts, "Store Operations", total->stores));
	TRY(add_levels(counts, total, ACCESS_STORE, "Store"));
	TRY(add_count(counts, "Other Operations", total->samples - total->loads - total->stores));
	TRY(add_section(*table, "Contention, among the above", &counts));
	for (enum transfer kind = 0; kind < TRANSFER_KINDS; kind++) {
		uint64_t stores = total->store_transfers[kind];

		TRY(add_count(counts, arena_format(arena, "Load %s", names[kind]),
			      total->transfers[kind].samples - stores));
		if (stores)
			TRY(add_count(counts, arena_format(arena, "Store %s", names[kind]),
				      stores));
	}
	TRY(add_count(counts, "Locked Load/Store Operations", total->locked));
	TRY(add_count(counts, "Blocked by data", total->blocked_by_data));
	TRY(add_count(counts, "Blocked by address", total->blocked_by_address));
	TRY(add_count(counts, "Without an address", contention->without_address));
	TRY(add_section(*table, "Global Shared Cache Line Event Information", &counts));
	TRY(add_count(counts, "Total Shared Cache Lines", contention->lines.count));
	TRY(add_count(counts, "Loads on shared lines", shared->loads));
	TRY(add_count(counts, "Stores on shared lines", shared->stores));
	return add_count(counts, "Locked accesses on shared lines", shared->locked);
}

struct tacho_error *contention_totals(struct contention *contention, struct table **table)
{
	static const struct table_column level_columns[] = {PLACE_COLUMNS, {"samples"}};
	static const struct table_column columns[] = {ACCESS_COLUMNS,
						      {"without_address"},
						      {"contended_lines"},
						      {"line_size"},
						      {"levels"}};
	struct table *levels = TABLE_NEW(&contention->texts, level_columns);
	AUTO_OUT struct out text = OUT_MEMORY;

	VEC_FOREACH(level, &contention->total.levels) {
		struct cell cells[] = {[PLACE_COLUMN_COUNT] = COUNT_CELL(level->samples)};

		describe_place(level->kind == ACCESS_LOAD    ? "load"
			       : level->kind == ACCESS_STORE ? "store"
							     : "other",
			       level->place, &text, cells);
		TRY(table_add(levels, cells, ARRAY_SIZE(cells)));
	}
	TRY_ALLOC(*table = TABLE_NEW(&contention->texts, columns));
	(*table)->shape = TABLE_OF_ONE_ROW;
	TRY(out_flush(&text));
	return TABLE_ADD(*table, ACCESS_CELLS(&contention->total),
			 COUNT_CELL(contention->without_address),
			 COUNT_CELL(contention->lines.count), COUNT_CELL(contention->line_size),
			 TABLE_CELL(levels));
}
