/* The page of web/, with recordings inside it. web/layout.js defines what these files write. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/timeline/stack_profile.h"

struct page_recording {
	const struct stack_profile *stacks; /* with times, and under their commands */
	const struct weighing *weighing;    /* that the page opens on */
};

/* The table has two sides, and `sides` holds a run of each. */
MUST_CHECK struct tacho_error *export_diff_html(struct out *out, const struct diff_table *table,
						const struct page_recording sides[2]);
