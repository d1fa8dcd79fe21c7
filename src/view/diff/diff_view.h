/* A comparison of recordings: perf's table with a verdict on each row, Markdown, or JSON. */
#pragma once

#include "analysis/diff/diff.h"
#include "base/json_out.h"

struct diff_style {
	const char *separator; /* NULL: aligned columns */
	bool quiet, periods, markdown;
};

MUST_CHECK struct tacho_error *print_diff(struct out *out, const struct diff_table *table,
					  const struct diff_style *style);
/* One object. */
MUST_CHECK struct tacho_error *json_out_diff(struct json_out *json, const struct diff_table *table);
