/* A flame graph as a picture that needs no script. */
#pragma once

#include "analysis/timeline/flame_metric.h"

/* A box with less would be under a tenth of a pixel wide. */
#define FLAME_SVG_LEAST_SHARE (0.1 / 1180)

struct flame_drawing {
	const struct flame *flame;
	const struct weighing *weighing;
	const char *title;
	bool inverted;                           /* grows downwards */
	bool differential;                       /* coloured by the change from FLAME_OLD */
	const struct bound_metric *metric;       /* or by this; may be NULL */
	const struct metric_estimate *estimates; /* of it, by node */
};

MUST_CHECK struct tacho_error *flame_svg(struct out *out, const struct flame_drawing *drawing);
