/* The memory hierarchy that opens 'mem report'. */
#pragma once

#include "analysis/memory/memory_levels.h"
#include "base/json_out.h"
#include "table/table.h"

/* As comment lines, so that readers of perf's tables skip them. */
MUST_CHECK struct tacho_error *print_memory_levels(struct out *out, struct memory_levels *levels);

/* Writes "hierarchy" and "nodes". */
MUST_CHECK struct tacho_error *json_out_memory_levels(struct json_out *json,
						      struct memory_levels *levels);

#define PLACE_COLUMNS                                             \
	{"operation"}, {"name"}, {"level"}, {"remote"}, {"hops"}, \
	{                                                         \
		"outcome"                                         \
	}
enum { PLACE_COLUMN_COUNT = 6 };
/* Fills those for a FACET_PLACE value, whose name goes into `text`. */
void describe_place(const char *operation, uint32_t place, struct out *text, struct cell *cells);
