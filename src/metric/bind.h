/* Finds what the names in formulas stand for. Private to src/metric. */
#pragma once

#include "metric/metrics.h"

/* The metric's node, with its formula and all that it refers to bound. A cycle is an error. */
MUST_CHECK struct tacho_error *bind_metric(struct metric_set *set,
					   const struct catalog_metric *metric, struct pmu *core,
					   struct metric_node **node);
MUST_CHECK struct tacho_error *bind_threshold(struct metric_set *set, struct metric_node *node);

/* Fails if a name that is missing is a mistake, and not something that this machine lacks. */
MUST_CHECK struct tacho_error *check_missing(struct metric_set *set, const struct metric_node *node,
					     const struct expr *leaf);
