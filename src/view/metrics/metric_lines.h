/* The metrics of an annotated function's lines. */
#pragma once

#include "analysis/annotate/annotation.h"

/*
 * A table of the row's source lines, or of its instructions where it has none, and what blurs
 * them. It prints nothing for a histogram without metrics. Call annotation_count first.
 */
MUST_CHECK struct tacho_error *print_metrics_by_line(struct out *out,
						     const struct annotation *annotation,
						     const struct annotation_options *options,
						     const struct row *row);
