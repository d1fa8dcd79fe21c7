/* What 'stat record' stored, as the runs of a comparison. */
#pragma once

#include "analysis/diff/diff.h"

/* Fills a table that has only its options and sides. `event` picks one row, and may be NULL. */
MUST_CHECK struct tacho_error *diff_table_of_counts(struct diff_table *table,
						    const char *const *paths, const char *event,
						    const struct notes *notes);
