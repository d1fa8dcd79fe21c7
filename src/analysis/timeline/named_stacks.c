#include "analysis/timeline/named_stacks.h"

static int compare_names(const void *a, const void *b, void *context)
{
	const struct site *sites = context;

	return strcmp(sites[*(const uint32_t *)a].name, sites[*(const uint32_t *)b].name);
}

static struct tacho_error *rank_sites(struct named_stacks *stacks)
{
	struct site *sites = stacks->timeline->sites.items;
	size_t count = stacks->timeline->sites.count;
	AUTO_FREE uint32_t *order = calloc(count + 1, sizeof(*order));

	TRY_ALLOC(order);
	TRY(VEC_EXTEND_TO(&stacks->rank_of_site, count));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_names, sites);
	for (uint32_t i = 0, rank = 0; i < count; i++) {
		rank += i && compare_names(&order[i - 1], &order[i], sites);
		stacks->rank_of_site.items[order[i]] = rank;
	}
	return NULL;
}

static inline uint32_t rank_at(const struct named_stacks *stacks, const struct named_stack *stack,
			       size_t level)
{
	return stacks->rank_of_site.items[named_stack_site(stacks, stack, level)];
}

size_t named_stacks_in_common(const struct named_stacks *stacks, const struct named_stack *a,
			      const struct named_stack *b)
{
	size_t level = 0;

	while (level < MIN(a->depth, b->depth) &&
	       rank_at(stacks, a, level) == rank_at(stacks, b, level))
		level++;
	return level;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct named_stack *a = left, *b = right;
	size_t level = named_stacks_in_common(context, a, b);

	return level == MIN(a->depth, b->depth)
		       ? COMPARE(a->depth, b->depth)
		       : COMPARE(rank_at(context, a, level), rank_at(context, b, level));
}

static struct tacho_error *weigh_stacks(struct named_stacks *stacks,
					const struct weighing *weighing)
{
	const struct timeline *timeline = stacks->timeline;
	AUTO(map_free) struct map key_by_node = {0};

	VEC_FOREACH(key, &timeline->stack_keys.keys) {
		uint32_t id = (uint32_t)stacks->list.count;

		TRY(map_put(&key_by_node, timeline->node_of_stack.items[id], id));
		TRY(VEC_PUSH(&stacks->list,
			     (struct named_stack){.sites = key->bytes,
						  .depth = key->size / sizeof(uint32_t)}));
	}
	VEC_FOREACH(total, &timeline->totals)
		amount_add(&stacks->list.items[*map_find(&key_by_node, total->stack)].amount,
			   weigh_total(timeline, weighing, total));
	return NULL;
}

struct tacho_error *named_stacks_sort(struct named_stacks *stacks, const struct timeline *timeline,
				      const struct weighing *weighing, bool inverted)
{
	size_t kept = 0;

	stacks->timeline = timeline;
	stacks->inverted = inverted;
	TRY(rank_sites(stacks));
	TRY(weigh_stacks(stacks, weighing));
	struct named_stack *list = stacks->list.items;

	if (list)
		qsort_r(list, stacks->list.count, sizeof(*list), compare_stacks, stacks);
	VEC_FOREACH(stack, &stacks->list) {
		if (kept && !compare_stacks(&list[kept - 1], stack, stacks))
			amount_add(&list[kept - 1].amount, stack->amount);
		else if (stack->amount.sum && stack->depth)
			list[kept++] = *stack;
	}
	stacks->list.count = kept;
	return NULL;
}

void named_stacks_free(struct named_stacks *stacks)
{
	VEC_FREE(&stacks->list);
	VEC_FREE(&stacks->rank_of_site);
}
