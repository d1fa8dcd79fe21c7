/* A timeline's stacks in the order of their frames' names, which is that of a flame graph. */
#pragma once

#include "analysis/timeline/timeline.h"

struct named_stack {
	const uint32_t *sites; /* leaf first */
	size_t depth;
	struct amount amount;
};

/* All zeros is an empty list. The timeline must outlive it. */
struct named_stacks {
	const struct timeline *timeline;
	bool inverted; /* stacks start at the sampled function, not at its outermost caller */
	VEC(struct named_stack) list; /* no two read the same, and none weighs nothing */
	u32_vec rank_of_site;
};

MUST_CHECK struct tacho_error *named_stacks_sort(struct named_stacks *stacks,
						 const struct timeline *timeline,
						 const struct weighing *weighing, bool inverted);
void named_stacks_free(struct named_stacks *stacks);

static inline uint32_t named_stack_site(const struct named_stacks *stacks,
					const struct named_stack *stack, size_t level)
{
	return stack->sites[stacks->inverted ? level : stack->depth - 1 - level];
}

/* How many frames two stacks start with alike. */
size_t named_stacks_in_common(const struct named_stacks *stacks, const struct named_stack *a,
			      const struct named_stack *b);
