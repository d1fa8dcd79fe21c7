#include "analysis/timeline/flame.h"

struct flame_builder {
	struct flame *flame;
	const struct timeline *timeline;
	const uint32_t *name_of_site;
};

struct named_node {
	const char *name;
	uint32_t parent, node;
};

/* Moves *node to its child for the site. */
static struct tacho_error *descend(const struct flame_builder *builder, uint32_t site,
				   uint32_t *node)
{
	struct flame *flame = builder->flame;
	struct flame_node child = {.parent = *node,
				   .name = builder->name_of_site[site],
				   .depth = flame->nodes.items[*node].depth + 1,
				   .kind = builder->timeline->sites.items[site].kind};
	uint64_t key = (uint64_t)child.parent << 32 | child.name;
	const uint32_t *known = map_find(&flame->node_by_parent, key);

	*node = known ? *known : (uint32_t)flame->nodes.count;
	if (known)
		return NULL;
	TRY(VEC_PUSH(&flame->nodes, child));
	return map_put(&flame->node_by_parent, key, *node);
}

static struct tacho_error *add_stack(const struct flame_builder *builder, const u32_vec *sites,
				     struct amount amount, enum flame_side side, bool inverted)
{
	struct flame *flame = builder->flame;
	uint32_t node = ROOT_NODE;

	amount_add(&flame->nodes.items[node].total[side], amount);
	for (size_t i = 0; i < sites->count; i++) {
		TRY(descend(builder, sites->items[inverted ? i : sites->count - 1 - i], &node));
		amount_add(&flame->nodes.items[node].total[side], amount);
	}
	flame->nodes.items[node].self += side == FLAME_NEW ? amount.sum : 0;
	return NULL;
}

static int compare_named(const void *left, const void *right)
{
	const struct named_node *a = left, *b = right;

	return a->parent != b->parent ? COMPARE(a->parent, b->parent) : strcmp(a->name, b->name);
}

static struct tacho_error *link_children(struct flame *flame)
{
	AUTO_VEC VEC(struct named_node) order = {0};
	struct flame_node *nodes = flame->nodes.items;

	for (uint32_t i = ROOT_NODE + 1; i < flame->nodes.count; i++) {
		TRY(VEC_PUSH(&order, (struct named_node){.name = flame_name(flame, &nodes[i]),
							 .parent = nodes[i].parent,
							 .node = i}));
		nodes[nodes[i].parent].first_child = ROOT_NODE;
	}
	VEC_SORT(&order, compare_named);
	while (order.count) {
		const struct named_node *last = &order.items[--order.count];

		nodes[last->node].next_sibling = nodes[last->parent].first_child;
		nodes[last->parent].first_child = last->node;
	}
	return NULL;
}

struct tacho_error *flame_add(struct flame *flame, const struct timeline *timeline,
			      const struct weighing *weighing, enum flame_side side, bool inverted)
{
	AUTO_FREE struct amount *amounts = calloc(timeline->nodes.count + 1, sizeof(*amounts));
	AUTO_FREE uint32_t *name_of_site = calloc(timeline->sites.count + 1, sizeof(*name_of_site));
	struct flame_builder builder = {
		.flame = flame, .timeline = timeline, .name_of_site = name_of_site};
	AUTO_VEC u32_vec sites = {0};

	TRY_ALLOC(amounts && name_of_site);
	TRY(VEC_EXTEND_TO(&flame->nodes, ROOT_NODE + 1));
	TRY(intern_string(&flame->names, "all", &flame->nodes.items[ROOT_NODE].name));
	flame->nodes.items[ROOT_NODE].kind = SITE_COMMAND;
	for (size_t i = 0; i < timeline->sites.count; i++)
		TRY(intern_string(&flame->names, timeline->sites.items[i].name, &name_of_site[i]));
	VEC_FOREACH(total, &timeline->totals)
		amount_add(&amounts[total->stack], weigh_total(timeline, weighing, total));
	for (uint32_t stack = ROOT_NODE + 1; stack < timeline->nodes.count; stack++) {
		if (!amounts[stack].sum)
			continue;
		TRY(timeline_stack_sites(timeline, stack, &sites));
		TRY(add_stack(&builder, &sites, amounts[stack], side, inverted));
	}
	return link_children(flame);
}

void flame_free(struct flame *flame)
{
	VEC_FREE(&flame->nodes);
	interner_free(&flame->names);
	map_free(&flame->node_by_parent);
}

uint32_t flame_next(const struct flame *flame, uint32_t node)
{
	const struct flame_node *nodes = flame->nodes.items;

	if (nodes[node].first_child)
		return nodes[node].first_child;
	while (node != ROOT_NODE && !nodes[node].next_sibling)
		node = nodes[node].parent;
	return nodes[node].next_sibling;
}
