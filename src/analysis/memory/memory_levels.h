/* Where loads and stores were served and how long they took, over all events and core types. */
#pragma once

#include "perfdata/decode/data_source.h"
#include "perfdata/format/record.h"

struct latency_figures {
	uint64_t samples, latency, median, p99; /* in cycles; percentiles are by nearest rank */
};

struct level_row {
	uint32_t value; /* of FACET_PLACE, or a node */
	struct latency_figures figures;
};

/* The first three are by level, for each kind of access. */
enum level_table {
	TABLE_OF_LOADS,
	TABLE_OF_STORES,
	TABLE_OF_OTHERS,
	TABLE_OF_NODES,
	LEVEL_TABLE_COUNT
};

struct latency_count {
	uint32_t row, latency;
	uint64_t samples;
};

/* All zeros is an empty one. */
struct memory_levels {
	/* Set by memory_levels_finish. Rows are in order of distance. */
	struct {
		VEC(struct level_row) rows;
		uint64_t samples, latency;
	} tables[LEVEL_TABLE_COUNT];

	struct map row_by_key, row_by_word, count_by_key;
	u64_vec row_keys; /* the table above the value */
	u64_vec usual;    /* samples by row and latency; the rest go to `counts` at once */
	VEC(struct latency_count) counts;
};

MUST_CHECK struct tacho_error *memory_levels_add(struct memory_levels *levels,
						 const struct recording_info *info,
						 const struct sample *sample);
MUST_CHECK struct tacho_error *memory_levels_finish(struct memory_levels *levels);
void memory_levels_free(struct memory_levels *levels);
