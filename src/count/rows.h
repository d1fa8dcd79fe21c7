/* The layout of results. Private to src/count. */
#pragma once

#include "count/results.h"

/* Adds the rows, in the order in which the events were asked for. */
MUST_CHECK struct tacho_error *lay_out_rows(struct results *results);

/* Adds a column for each of the usual figures that the rows allow. */
MUST_CHECK struct tacho_error *lay_out_figures(struct results *results);
/* Computes a figure from a bucket's counts. */
MUST_CHECK struct tacho_error *compute_figure(struct results *results, size_t bucket,
					      const struct metric_column *column,
					      struct metric_value *value);

/* Why an event has no count, as in "the event cycles never ran". NULL if memory runs out. */
const char *describe_uncounted(struct arena *arena, const char *name, const struct event *event,
			       enum tally_state state);
