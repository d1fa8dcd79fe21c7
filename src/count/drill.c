#include "count/drill.h"

void drill_free(struct drill *drill)
{
	VEC_FOREACH(plan, &drill->plans)
		count_plan_free(plan);
	VEC_FREE(&drill->plans);
	VEC_FREE(&drill->settled);
	results_free(&drill->results);
}

static struct tacho_error *add_shares(struct results *all, const struct results *round)
{
	all->plan = round->plan;
	all->options = round->options;
	all->tallies = round->tallies;
	for (size_t i = 0; i < round->columns.count; i++) {
		struct metric_value value = *results_metric(round, 0, i);

		value.row = NO_ROW;
		if (value.reason)
			TRY_ALLOC(value.reason = arena_string(&all->reasons, value.reason));
		TRY(VEC_PUSH(&all->columns, round->columns.items[i]));
		TRY(VEC_PUSH(&all->metrics, value));
	}
	return NULL;
}

/* The end of the path from the top through each worst child. */
static size_t worst_leaf(const struct topdown_tree *tree)
{
	size_t leaf = NO_COLUMN;

	for (size_t next = topdown_worst_child(tree, NULL); next != NO_COLUMN;
	     next = topdown_worst_child(tree, &tree->results->columns.items[next]))
		leaf = next;
	return leaf;
}

struct tacho_error *drill_add_round(struct drill *drill, const struct results *round,
				    const enum workload_kind *workload, int deepest, bool *goes_on)
{
	struct results *all = &drill->results;
	size_t first = all->columns.count;

	*goes_on = false;
	drill->rounds++;
	VEC_FOREACH(share, &drill->settled)
		share->is_open = false;
	TRY(add_shares(all, round));
	for (size_t i = first; i < all->columns.count; i++) {
		const struct metric_column *column = &all->columns.items[i];
		struct topdown_tree tree = {.results = all, .sample = column, .workload = workload};
		int below = column->instance->next_level;
		struct settled_share share = {
			.metric = column->metric,
			.core = column->instance->node->core,
			.value = all->metrics.items[i].value / column->metric->scale,
			.is_open = below && below <= deepest && worst_leaf(&tree) == i};

		*goes_on |= share.is_open;
		if (!all->metrics.items[i].reason)
			TRY(VEC_PUSH(&drill->settled, share));
	}
	return NULL;
}

struct tacho_error *drill_keep_plan(struct drill *drill, struct count_plan *plan)
{
	TRY(VEC_PUSH(&drill->plans, *plan));
	*plan = (struct count_plan){0};
	return NULL;
}
