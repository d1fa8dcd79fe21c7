/* Where loads and stores were served and how long they took, over all events and core types. */
#pragma once

#include "perfdata/decode/data_source.h"
#include "perfdata/format/record.h"
#include "table/distribution.h"

struct level_row {
	uint32_t value;                /* of FACET_PLACE, or a node */
	struct distribution latencies; /* in cycles */
};

/* The first three are by level, for each kind of access. */
enum level_table {
	TABLE_OF_LOADS,
	TABLE_OF_STORES,
	TABLE_OF_OTHERS,
	TABLE_OF_NODES,
	LEVEL_TABLE_COUNT
};

/* All zeros is an empty one. */
struct memory_levels {
	VEC(struct level_row) tables[LEVEL_TABLE_COUNT]; /* in order of distance */
	struct map place_by_word;                        /* the table above the value */
};

MUST_CHECK struct tacho_error *memory_levels_add(struct memory_levels *levels,
						 const struct recording_info *info,
						 const struct sample *sample);
void memory_levels_free(struct memory_levels *levels);
