/* A metric's value for each box of a flame graph, callees included. */
#pragma once

#include "analysis/timeline/flame.h"
#include "profile/metrics/estimate.h"

/* The flame must be of this timeline. The caller frees *estimates, which has one for each node. */
MUST_CHECK struct tacho_error *flame_estimate_metric(const struct flame *flame,
						     const struct timeline *timeline, bool inverted,
						     const struct metric_tally *tally,
						     const struct bound_metric *metric,
						     struct metric_estimate **estimates);
