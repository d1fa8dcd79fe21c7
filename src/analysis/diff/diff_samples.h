/* A recording's samples as one run of a comparison. */
#pragma once

#include "analysis/diff/diff.h"

struct group_tally {
	struct period_tally tally;
	uint64_t last_sample; /* so that a stack counts once for a function that it has twice */
};

/* One recording's samples by event and keys. Set the first four fields, and zero the rest. */
struct diff_samples {
	struct profile *profile;
	struct key_list keys;
	bool relative; /* shares are of what the filters show */
	bool children; /* a sample counts for its callers too */
	uint64_t count, first_time, last_time;
	struct interner groups;
	VEC(struct group_tally) by_group;
	VEC(struct period_tally) by_event;
};

MUST_CHECK struct tacho_error *diff_samples_add(struct diff_samples *samples,
						const struct resolved_sample *resolved);
void diff_samples_free(struct diff_samples *samples);

struct sampled_run {
	const char *path;
	const struct diff_samples *samples;
	const struct weighing *weighing;
};

/* Fills a table that has only its options and sides. The runs must have the same keys. */
MUST_CHECK struct tacho_error *diff_table_of_samples(struct diff_table *table,
						     const struct sampled_run *runs);
