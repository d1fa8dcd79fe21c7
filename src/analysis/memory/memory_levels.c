#include "analysis/memory/memory_levels.h"

#include "profile/memory/memory_place.h"

enum { TABLE_AT = 30 };

static struct tacho_error *count(struct memory_levels *levels, enum level_table table,
				 uint32_t value, uint64_t latency)
{
	__typeof__(*levels->tables) *rows = &levels->tables[table];
	size_t place = 0;

	while (place < rows->count && rows->items[place].value < value)
		place++;
	if (place == rows->count || rows->items[place].value != value) {
		TRY(VEC_RESERVE(rows, 1));
		memmove(rows->items + place + 1, rows->items + place,
			(rows->count++ - place) * sizeof(*rows->items));
		rows->items[place] = (struct level_row){.value = value};
	}
	return distribution_add(&rows->items[place].latencies, MIN(latency, UINT32_MAX));
}

static struct tacho_error *count_level(struct memory_levels *levels, const struct sample *sample)
{
	if (!map_find(&levels->place_by_word, sample->data_src)) {
		struct data_source source = data_source_decode(sample->data_src);
		unsigned kind = data_source_kind(&source);
		uint32_t table = kind == ACCESS_LOAD    ? TABLE_OF_LOADS
				 : kind == ACCESS_STORE ? TABLE_OF_STORES
							: TABLE_OF_OTHERS;

		TRY(map_put(&levels->place_by_word, sample->data_src,
			    table << TABLE_AT | data_source_facet(&source, FACET_PLACE)));
	}
	uint32_t place = *map_find(&levels->place_by_word, sample->data_src);

	return count(levels, place >> TABLE_AT, place % (1U << TABLE_AT), sample->weight);
}

struct tacho_error *memory_levels_add(struct memory_levels *levels,
				      const struct recording_info *info,
				      const struct sample *sample)
{
	if (event_has_data_source(sample->event))
		TRY(count_level(levels, sample));
	return sample->event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR
		       ? count(levels, TABLE_OF_NODES,
			       (uint32_t)physical_node(info, sample->physical_address),
			       sample->weight)
		       : NULL;
}

void memory_levels_free(struct memory_levels *levels)
{
	for (size_t i = 0; i < LEVEL_TABLE_COUNT; i++) {
		VEC_FOREACH(row, &levels->tables[i])
			distribution_free(&row->latencies);
		VEC_FREE(&levels->tables[i]);
	}
	map_free(&levels->place_by_word);
}
