/* The call paths of one row, as a tree whose nodes are worked out only when they are opened. */
#pragma once

#include "profile/histogram.h"

enum call_direction {
	CALLERS,      /* from the row's function towards the root */
	ONLY_CALLERS, /* the same, without the code that was inlined into the row's function */
	CALLEES,      /* from the row's function towards the leaves */
	/* perf's "caller" order: the row's own samples from the root down, the others as CALLEES.
	 */
	FROM_ROOT,
};

struct call_node {
	uint32_t frame; /* one of its function's */
	uint32_t depth; /* the root, which stands for no frame, has 0 */
	double measure; /* in the view's measure, as are the next two */
	double ending;  /* of the paths that end here */
	uint64_t samples, ending_samples;
	struct call_node *children; /* the largest first; set by call_tree_expand */
	size_t child_count;
	size_t first_path, path_count;
	bool expanded;
};

struct call_path {
	const uint32_t *first;
	int32_t step;
	uint32_t length;
	uint64_t key; /* scratch */
	uint64_t samples;
	double measure;
};

/* All zeros is an empty one. It is valid while its histogram and the profile's buckets are. */
struct call_tree {
	struct call_node root;
	struct profile *profile;
	const struct sort_key *key; /* of frames: what makes two frames one node */
	VEC(struct call_path) paths;
	struct arena nodes;
};

/*
 * The histogram must keep stacks. A NULL row gives the tree of everything that the histogram shows,
 * as a flame graph needs. A NULL key makes a node of each function. The root is expanded.
 */
MUST_CHECK struct tacho_error *call_tree_build(const struct histogram *histogram,
					       const struct row *row, enum call_direction direction,
					       const struct sort_key *key, struct call_tree *tree);
MUST_CHECK struct tacho_error *call_tree_expand(struct call_tree *tree, struct call_node *node);
void call_tree_free(struct call_tree *tree);
