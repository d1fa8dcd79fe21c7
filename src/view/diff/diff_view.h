/* A comparison of recordings, as perf's table with an interval beside each change, or as JSON. */
#pragma once

#include "analysis/diff/diff.h"
#include "base/json_out.h"

struct diff_style {
	const char *separator; /* NULL: aligned columns */
	bool quiet, periods;
};

MUST_CHECK struct tacho_error *print_diff(struct out *out, const struct diff_table *table,
					  const struct diff_style *style);
/* One object. */
MUST_CHECK struct tacho_error *json_out_diff(struct json_out *json, const struct diff_table *table);
