#include "count/verdict.h"

#include <limits.h>

static bool in_tree(const struct topdown_tree *tree, const struct metric_column *column)
{
	return column->in_tree && columns_are_neighbours(column, tree->sample);
}

/* A level that was asked for without the one above it stands at the top. */
static bool is_root(const struct topdown_tree *tree, const struct metric_column *column)
{
	VEC_FOREACH(other, &tree->results->columns)
		if (in_tree(tree, other) && metric_is_child(column->metric, other->metric))
			return false;
	return true;
}

size_t topdown_next_child(const struct topdown_tree *tree, const struct metric_column *parent,
			  size_t first)
{
	for (size_t i = first; i < tree->results->columns.count; i++) {
		const struct metric_column *column = &tree->results->columns.items[i];

		if (in_tree(tree, column) &&
		    (parent ? metric_is_child(column->metric, parent->metric)
			    : is_root(tree, column)))
			return i;
	}
	return NO_COLUMN;
}

const struct usual_range *topdown_range(const struct topdown_tree *tree, size_t column)
{
	const struct usual_range *ranges = tree->results->columns.items[column].metric->ranges;

	return tree->workload && ranges[*tree->workload].high > 0 ? &ranges[*tree->workload] : NULL;
}

bool topdown_is_over(const struct topdown_tree *tree, size_t column)
{
	static const double rounding = 1e-9;
	const struct metric_value *value = results_metric(tree->results, tree->bucket, column);
	const struct usual_range *range = topdown_range(tree, column);

	return !value->reason &&
	       (range ? value->value > range->high + rounding : value->threshold == THRESHOLD_OVER);
}

/* The highest level that is there. A metric further down that lacks a parent is no rival to it. */
static int top_level(const struct topdown_tree *tree)
{
	int level = INT_MAX;

	VEC_FOREACH(column, &tree->results->columns)
		if (in_tree(tree, column))
			level = MIN(level, column->metric->level);
	return level;
}

static size_t largest_loss(const struct topdown_tree *tree, const struct metric_column *parent,
			   bool only_over)
{
	int deepest = parent ? INT_MAX : top_level(tree);
	size_t best = NO_COLUMN;

	for (size_t i = 0; (i = topdown_next_child(tree, parent, i)) != NO_COLUMN; i++) {
		const struct metric_value *value = results_metric(tree->results, tree->bucket, i);

		if (value->reason || tree->results->columns.items[i].metric->useful ||
		    tree->results->columns.items[i].metric->level > deepest ||
		    (only_over && !topdown_is_over(tree, i)))
			continue;
		if (best == NO_COLUMN ||
		    value->value > results_metric(tree->results, tree->bucket, best)->value)
			best = i;
	}
	return best;
}

size_t topdown_worst_child(const struct topdown_tree *tree, const struct metric_column *parent)
{
	size_t over = largest_loss(tree, parent, true);

	return over != NO_COLUMN ? over : largest_loss(tree, parent, false);
}

struct verdict topdown_verdict(const struct topdown_tree *tree)
{
	struct verdict verdict = {.top = largest_loss(tree, NULL, true),
				  .deepest = NO_COLUMN,
				  .largest_loss = largest_loss(tree, NULL, false)};
	int level = top_level(tree);
	double unaccounted = 100;

	for (size_t i = 0; (i = topdown_next_child(tree, NULL, i)) != NO_COLUMN; i++) {
		const struct metric_value *value = results_metric(tree->results, tree->bucket, i);

		if (tree->results->columns.items[i].metric->level > level)
			continue;
		unaccounted -= value->value;
		verdict.incomplete |= value->reason != NULL;
		verdict.doubtful |= value->out_of_range;
		verdict.judged |= value->threshold >= THRESHOLD_WITHIN || topdown_range(tree, i);
	}
	if (verdict.incomplete && level == 1 && verdict.largest_loss != NO_COLUMN &&
	    unaccounted > results_metric(tree->results, tree->bucket, verdict.largest_loss)->value)
		verdict.unaccounted = unaccounted;
	for (size_t below = verdict.top; below != NO_COLUMN;
	     below = largest_loss(tree, &tree->results->columns.items[below], true)) {
		verdict.deepest = below;
		verdict.doubtful |=
			results_metric(tree->results, tree->bucket, below)->out_of_range;
	}
	return verdict;
}
