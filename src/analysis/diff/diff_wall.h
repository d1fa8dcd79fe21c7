/* Recordings of wall time as the runs of a comparison. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/why/why.h"

/* Both fill a table that has only its options and sides. The first needs the wakers. */
MUST_CHECK struct tacho_error *diff_table_of_paths(struct diff_table *table,
						   const struct why *runs);
MUST_CHECK struct tacho_error *diff_table_of_states(struct diff_table *table,
						    const struct why *runs);
