/* A table as JSON, from its cells' values. */
#pragma once

#include "base/json_out.h"
#include "table/table.h"

MUST_CHECK struct tacho_error *json_out_table(struct json_out *json, const char *key,
					      const struct table *table);
/* The row's cells, as members of an object that the caller has begun. */
MUST_CHECK struct tacho_error *json_out_row(struct json_out *json, const struct table *table,
					    size_t row);
/* In the layout of perf's stat: an object a line, and numbers with the decimals that people see. */
MUST_CHECK struct tacho_error *table_print_json_lines(struct out *out, const struct table *table);
