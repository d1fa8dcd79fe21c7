#include "count/verdict.h"

#include "base/text.h"

static bool in_tree(const struct topdown_tree *tree, const struct metric_column *column)
{
	return column->in_tree && columns_are_neighbours(column, tree->sample);
}

static bool is_parent(const struct metric_column *parent, const struct metric_column *child)
{
	return child->metric->parent && parent->metric->level < child->metric->level &&
	       text_equal_nocase(child->metric->parent, parent->metric->name);
}

/* A level that was asked for without the one above it stands at the top. */
static bool is_root(const struct topdown_tree *tree, const struct metric_column *column)
{
	VEC_FOREACH(other, &tree->results->columns)
		if (in_tree(tree, other) && is_parent(other, column))
			return false;
	return true;
}

size_t topdown_next_child(const struct topdown_tree *tree, const struct metric_column *parent,
			  size_t first)
{
	for (size_t i = first; i < tree->results->columns.count; i++) {
		const struct metric_column *column = &tree->results->columns.items[i];

		if (in_tree(tree, column) &&
		    (parent ? is_parent(parent, column) : is_root(tree, column)))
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

static size_t largest_loss(const struct topdown_tree *tree, const struct metric_column *parent,
			   bool only_over)
{
	size_t best = NO_COLUMN;

	for (size_t i = 0; (i = topdown_next_child(tree, parent, i)) != NO_COLUMN; i++) {
		const struct metric_value *value = results_metric(tree->results, tree->bucket, i);

		if (value->reason || tree->results->columns.items[i].metric->useful ||
		    (only_over && !topdown_is_over(tree, i)))
			continue;
		if (best == NO_COLUMN ||
		    value->value > results_metric(tree->results, tree->bucket, best)->value)
			best = i;
	}
	return best;
}

struct verdict topdown_verdict(const struct topdown_tree *tree)
{
	struct verdict verdict = {.top = largest_loss(tree, NULL, true),
				  .deepest = NO_COLUMN,
				  .largest_loss = largest_loss(tree, NULL, false)};

	for (size_t i = 0; (i = topdown_next_child(tree, NULL, i)) != NO_COLUMN; i++) {
		const struct metric_value *value = results_metric(tree->results, tree->bucket, i);

		verdict.incomplete |= value->reason != NULL;
		verdict.doubtful |= value->out_of_range;
		verdict.judged |= value->threshold >= THRESHOLD_WITHIN || topdown_range(tree, i);
	}
	for (size_t below = verdict.top; below != NO_COLUMN;
	     below = largest_loss(tree, &tree->results->columns.items[below], true))
		verdict.deepest = below;
	return verdict;
}
