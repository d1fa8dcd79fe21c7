/* Goes down the top-down tree a run at a time, and counts only the children of the worst share. */
#pragma once

#include "count/verdict.h"

/* All zeros is before the first round. */
struct drill {
	settled_vec settled;          /* for the next round's request */
	struct results results;       /* the shares of every round, as one tree */
	VEC(struct count_plan) plans; /* of earlier rounds, which those shares point into */
	unsigned rounds;
};

void drill_free(struct drill *drill);

/*
 * Takes in a round's results, which have one bucket. Sets *goes_on if there is a level below, down
 * to `deepest`. `workload` is as in struct topdown_tree.
 */
MUST_CHECK struct tacho_error *drill_add_round(struct drill *drill, const struct results *round,
					       const enum workload_kind *workload, int deepest,
					       bool *goes_on);
/* Takes over the plan of that round, and leaves it empty. */
MUST_CHECK struct tacho_error *drill_keep_plan(struct drill *drill, struct count_plan *plan);
