#include "analysis/memory/memory_levels.h"

#include "profile/memory_place.h"

static struct tacho_error *find_row(struct memory_levels *levels, enum level_table table,
				    uint32_t value, uint32_t *row)
{
	uint64_t key = (uint64_t)table << 32 | value;
	const uint32_t *known = map_find(&levels->row_by_key, key);

	*row = known ? *known : (uint32_t)levels->row_keys.count;
	if (known)
		return NULL;
	TRY(VEC_PUSH(&levels->row_keys, key));
	return map_put(&levels->row_by_key, key, *row);
}

static struct tacho_error *find_level_row(struct memory_levels *levels, uint64_t word,
					  uint32_t *row)
{
	const uint32_t *known = map_find(&levels->row_by_word, word);

	if (known) {
		*row = *known;
		return NULL;
	}
	struct data_source source = data_source_decode(word);
	unsigned kind = data_source_kind(&source);
	TRY(find_row(levels,
		     kind == ACCESS_LOAD    ? TABLE_OF_LOADS
		     : kind == ACCESS_STORE ? TABLE_OF_STORES
					    : TABLE_OF_OTHERS,
		     data_source_facet(&source, FACET_PLACE), row));
	return map_put(&levels->row_by_word, word, *row);
}

/* These are counted in place, in a table of 8 MiB at most. */
enum { USUAL_ROWS = 512, USUAL_LATENCIES = 2048 };

static inline struct tacho_error *count(struct memory_levels *levels, uint32_t row, uint64_t weight)
{
	if (row < USUAL_ROWS && weight < USUAL_LATENCIES) {
		TRY(VEC_EXTEND_TO(&levels->usual, ((size_t)row + 1) * USUAL_LATENCIES));
		ASSUME(levels->usual.items);
		levels->usual.items[(size_t)row * USUAL_LATENCIES + weight]++;
		return NULL;
	}
	uint32_t latency = (uint32_t)MIN(weight, UINT32_MAX);
	uint64_t key = (uint64_t)latency << 24 ^ row;
	const uint32_t *known = map_find(&levels->count_by_key, key);

	if (known) {
		levels->counts.items[*known].samples++;
		return NULL;
	}
	TRY(VEC_PUSH(&levels->counts,
		     (struct latency_count){.row = row, .latency = latency, .samples = 1}));
	return map_put(&levels->count_by_key, key, (uint32_t)levels->counts.count - 1);
}

struct tacho_error *memory_levels_add(struct memory_levels *levels,
				      const struct recording_info *info,
				      const struct sample *sample)
{
	uint32_t row;

	if (event_has_data_source(sample->event)) {
		TRY(find_level_row(levels, sample->data_src, &row));
		TRY(count(levels, row, sample->weight));
	}
	if (!(sample->event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR))
		return NULL;
	TRY(find_row(levels, TABLE_OF_NODES,
		     (uint32_t)physical_node(info, sample->physical_address), &row));
	return count(levels, row, sample->weight);
}

static int compare_counts(const void *left, const void *right)
{
	const struct latency_count *a = left, *b = right;

	return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->latency, b->latency);
}

static int compare_rows(const void *left, const void *right)
{
	return COMPARE(((const struct level_row *)left)->value,
		       ((const struct level_row *)right)->value);
}

static uint64_t percentile(const struct latency_count *counts, uint64_t samples, unsigned percent)
{
	uint64_t rank = (samples * percent + 99) / 100;

	for (; rank > counts->samples; counts++)
		rank -= counts->samples;
	return counts->latency;
}

struct tacho_error *memory_levels_finish(struct memory_levels *levels)
{
	for (size_t i = 0; i < levels->usual.count; i++)
		if (levels->usual.items[i])
			TRY(VEC_PUSH(&levels->counts,
				     (struct latency_count){.row = (uint32_t)(i / USUAL_LATENCIES),
							    .latency = i % USUAL_LATENCIES,
							    .samples = levels->usual.items[i]}));
	VEC_FREE(&levels->usual);
	const struct latency_count *counts = levels->counts.items;

	VEC_SORT(&levels->counts, compare_counts);
	for (size_t first = 0, next = 0; first < levels->counts.count; first = next) {
		uint64_t key = levels->row_keys.items[counts[first].row];
		struct latency_figures figures = {0};

		for (; next < levels->counts.count && counts[next].row == counts[first].row;
		     next++) {
			figures.samples += counts[next].samples;
			figures.latency += counts[next].samples * counts[next].latency;
		}
		figures.median = percentile(&counts[first], figures.samples, 50);
		figures.p99 = percentile(&counts[first], figures.samples, 99);
		levels->tables[key >> 32].samples += figures.samples;
		levels->tables[key >> 32].latency += figures.latency;
		TRY(VEC_PUSH(&levels->tables[key >> 32].rows,
			     (struct level_row){.value = (uint32_t)key, .figures = figures}));
	}
	for (size_t i = 0; i < LEVEL_TABLE_COUNT; i++)
		VEC_SORT(&levels->tables[i].rows, compare_rows);
	return NULL;
}

void memory_levels_free(struct memory_levels *levels)
{
	for (size_t i = 0; i < LEVEL_TABLE_COUNT; i++)
		VEC_FREE(&levels->tables[i].rows);
	map_free(&levels->row_by_key);
	map_free(&levels->row_by_word);
	map_free(&levels->count_by_key);
	VEC_FREE(&levels->row_keys);
	VEC_FREE(&levels->usual);
	VEC_FREE(&levels->counts);
}
