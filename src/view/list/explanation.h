/* How a metric is computed on this machine, and where each part comes from. */
#pragma once

#include "base/out.h"
#include "count/plan.h"

MUST_CHECK struct tacho_error *explain_metric(struct out *out, struct count_plan *plan,
					      const struct metric_instance *instance);
