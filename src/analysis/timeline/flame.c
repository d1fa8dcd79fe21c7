#include "analysis/timeline/flame.h"

#include "analysis/timeline/named_stacks.h"

/* Climbs from *node to that depth. A box that is left is complete, and last but for its children.
 */
static void close_boxes(struct flame *flame, uint32_t *node, size_t depth, double least)
{
	while (flame->nodes.items[*node].depth > depth) {
		const struct flame_node *box = &flame->nodes.items[*node];

		amount_add(&flame->nodes.items[box->parent].total[FLAME_NEW],
			   box->total[FLAME_NEW]);
		if (box->total[FLAME_NEW].sum < least)
			flame->nodes.count = *node;
		*node = box->parent;
	}
}

/* Until then a box has its site in the place of its name. */
static struct tacho_error *name_boxes(struct flame *flame, const struct timeline *timeline)
{
	TRY(intern_string(&flame->names, "all", &flame->nodes.items[ROOT_NODE].name));
	for (uint32_t i = ROOT_NODE + 1; i < flame->nodes.count; i++) {
		struct flame_node *box = &flame->nodes.items[i];
		const struct site *site = &timeline->sites.items[box->name];

		box->kind = site->kind;
		TRY(intern_string(&flame->names, site->name, &box->name));
		TRY(map_put(&flame->node_by_parent, (uint64_t)box->parent << 32 | box->name, i));
	}
	return NULL;
}

struct tacho_error *flame_build(struct flame *flame, const struct timeline *timeline,
				const struct weighing *weighing, bool inverted, double least_share)
{
	AUTO(named_stacks_free) struct named_stacks stacks = {0};
	double least = 0, start = 0;
	uint32_t node = ROOT_NODE;

	TRY(named_stacks_sort(&stacks, timeline, weighing, inverted));
	TRY(VEC_PUSH(&flame->nodes, (struct flame_node){.kind = SITE_COMMAND}));
	VEC_FOREACH(stack, &stacks.list)
		least += stack->amount.sum * least_share;
	VEC_FOREACH(stack, &stacks.list) {
		size_t level = stack > stacks.list.items
				       ? named_stacks_in_common(&stacks, stack - 1, stack)
				       : 0;

		for (close_boxes(flame, &node, level, least); level < stack->depth; level++) {
			TRY(VEC_PUSH(
				&flame->nodes,
				(struct flame_node){.parent = node,
						    .name = named_stack_site(&stacks, stack, level),
						    .depth = (uint32_t)level + 1,
						    .start = start}));
			node = (uint32_t)flame->nodes.count - 1;
		}
		amount_add(&flame->nodes.items[node].total[FLAME_NEW], stack->amount);
		start += stack->amount.sum;
	}
	close_boxes(flame, &node, 0, least);
	return name_boxes(flame, timeline);
}

const uint32_t *flame_find_child(const struct flame *flame, uint32_t node, const char *name)
{
	uint32_t id;

	return intern_find(&flame->names, name, strlen(name), &id)
		       ? map_find(&flame->node_by_parent, (uint64_t)node << 32 | id)
		       : NULL;
}

struct tacho_error *flame_add_old(struct flame *flame, const struct timeline *timeline,
				  const struct weighing *weighing, bool inverted)
{
	AUTO(named_stacks_free) struct named_stacks stacks = {0};

	TRY(named_stacks_sort(&stacks, timeline, weighing, inverted));
	VEC_FOREACH(stack, &stacks.list) {
		const uint32_t root = ROOT_NODE, *node = &root;

		for (size_t level = 0; node; level++) {
			amount_add(&flame->nodes.items[*node].total[FLAME_OLD], stack->amount);
			node = level < stack->depth
				       ? flame_find_child(flame, *node,
							  timeline->sites
								  .items[named_stack_site(
									  &stacks, stack, level)]
								  .name)
				       : NULL;
		}
	}
	return NULL;
}

void flame_free(struct flame *flame)
{
	VEC_FREE(&flame->nodes);
	interner_free(&flame->names);
	map_free(&flame->node_by_parent);
}
