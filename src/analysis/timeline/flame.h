/* Stacks merged by the names of their frames, from one recording or from two. */
#pragma once

#include "analysis/timeline/timeline.h"

enum flame_side { FLAME_NEW, FLAME_OLD, FLAME_SIDES };

struct flame_node {
	uint32_t parent, name;              /* the name is in flame.names */
	uint32_t first_child, next_sibling; /* in order of name; ROOT_NODE: none */
	uint32_t depth;
	enum site_kind kind;
	double self; /* of FLAME_NEW */
	struct amount total[FLAME_SIDES];
};

/* All zeros is an empty one. It needs nothing of the timelines that were added. */
struct flame {
	VEC(struct flame_node) nodes; /* a parent comes before its children */
	struct interner names;
	struct map node_by_parent;
};

/* An inverted flame grows from the sampled functions towards their callers. */
MUST_CHECK struct tacho_error *flame_add(struct flame *flame, const struct timeline *timeline,
					 const struct weighing *weighing, enum flame_side side,
					 bool inverted);
void flame_free(struct flame *flame);

/* The node after this one, depth first, or ROOT_NODE at the end. */
uint32_t flame_next(const struct flame *flame, uint32_t node);

static inline const char *flame_name(const struct flame *flame, const struct flame_node *node)
{
	return interned_bytes(&flame->names, node->name);
}
