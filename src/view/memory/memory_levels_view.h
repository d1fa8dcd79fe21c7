/* The memory hierarchy that opens 'mem report'. */
#pragma once

#include "analysis/memory/memory_levels.h"
#include "base/json_out.h"

/* As comment lines, so that readers of perf's tables skip them. */
MUST_CHECK struct tacho_error *print_memory_levels(struct out *out,
						   const struct memory_levels *levels);

/* Writes "hierarchy" and "nodes". */
MUST_CHECK struct tacho_error *json_out_memory_levels(struct json_out *json,
						      const struct memory_levels *levels);

/* Writes "name", "level", "remote", "hops" and "outcome" of a FACET_PLACE value. */
MUST_CHECK struct tacho_error *json_out_place(struct json_out *json, uint32_t place);
