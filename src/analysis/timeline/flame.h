/* The boxes of a flame graph: stacks merged by the names of their frames. */
#pragma once

#include "analysis/timeline/timeline.h"

enum flame_side { FLAME_NEW, FLAME_OLD, FLAME_SIDES };

struct flame_node {
	uint32_t parent, name; /* the name is in flame.names */
	uint32_t depth;
	enum site_kind kind;
	double start; /* the weight of FLAME_NEW that lies to its left */
	struct amount total[FLAME_SIDES];
};

/* All zeros is an empty one. It needs nothing of the timelines that were added. */
struct flame {
	VEC(struct flame_node) nodes; /* depth first, with children in order of name */
	struct interner names;
	struct map node_by_parent;
};

/*
 * Makes the boxes that have at least that share of the whole, with FLAME_NEW. An inverted flame
 * grows from the sampled functions towards their callers.
 */
MUST_CHECK struct tacho_error *flame_build(struct flame *flame, const struct timeline *timeline,
					   const struct weighing *weighing, bool inverted,
					   double least_share);
/* Gives those boxes their FLAME_OLD. */
MUST_CHECK struct tacho_error *flame_add_old(struct flame *flame, const struct timeline *timeline,
					     const struct weighing *weighing, bool inverted);
void flame_free(struct flame *flame);

/* NULL if it has no box. */
const uint32_t *flame_find_child(const struct flame *flame, uint32_t node, const char *name);

static inline const char *flame_name(const struct flame *flame, const struct flame_node *node)
{
	return interned_bytes(&flame->names, node->name);
}
