#include "profile/call_tree.h"

/* Sorts after every real key. */
#define PATH_ENDED UINT64_MAX

static uint32_t skip_inlined(const struct histogram *histogram, const struct row *row,
			     const struct bucket *bucket, uint32_t start)
{
	const struct frames *frames = &histogram->profile->stream->frames;
	const struct function *own = frame_function(frames, row->frame);

	for (; start + 1 < bucket->depth; start++) {
		const struct function *function = frame_function(frames, bucket->stack[start]);

		if (function == own || function->kind != FRAME_INLINED)
			break;
	}
	return start;
}

static struct tacho_error *add_path(const struct histogram *histogram, const struct row *row,
				    const struct occurrence *occurrence,
				    enum call_direction direction, struct call_tree *tree)
{
	struct bucket bucket = profile_bucket(histogram->profile, occurrence->bucket);
	size_t member = (size_t)view_member_of(histogram->view, bucket.event);
	struct call_path path = {.samples = bucket.totals.samples,
				 .measure = view_measure(histogram->view, histogram->profile,
							 member, &bucket.totals)};

	if (!bucket.depth || path.measure <= 0)
		return NULL;
	bool outwards = direction == CALLERS || direction == ONLY_CALLERS;
	uint32_t start = outwards ? occurrence->innermost
			 : direction == FROM_ROOT && occurrence->is_self
				 ? (uint32_t)bucket.depth - 1
				 : occurrence->outermost;
	if (row && direction == ONLY_CALLERS)
		start = skip_inlined(histogram, row, &bucket, start);
	path.first = bucket.stack + start;
	path.step = outwards ? 1 : -1;
	path.length = outwards ? (uint32_t)bucket.depth - start : start + 1;
	tree->root.measure += path.measure;
	tree->root.samples += path.samples;
	return VEC_PUSH(&tree->paths, path);
}

struct tacho_error *call_tree_build(const struct histogram *histogram, const struct row *row,
				    enum call_direction direction, const struct sort_key *key,
				    struct call_tree *tree)
{
	const struct occurrence *occurrences = histogram->occurrences.items;

	tree->profile = histogram->profile;
	tree->key = key ? key : sort_key_named("symbol");
	tree->root = (struct call_node){.frame = NO_FRAME};
	for (uint32_t next = row ? row->first_occurrence : 0; next;
	     next = occurrences[next - 1].next)
		TRY(add_path(histogram, row, &occurrences[next - 1], direction, tree));
	for (size_t i = 0; !row && i < histogram->occurrences.count; i++)
		if (occurrences[i].is_self)
			TRY(add_path(histogram, NULL, &occurrences[i],
				     direction == CALLERS ? CALLERS : FROM_ROOT, tree));
	tree->root.path_count = tree->paths.count;
	return call_tree_expand(tree, &tree->root);
}

static uint32_t frame_at(const struct call_path *path, uint32_t depth)
{
	return path->first[(ptrdiff_t)depth * path->step];
}

static int compare_paths(const void *a, const void *b)
{
	return COMPARE(((const struct call_path *)a)->key, ((const struct call_path *)b)->key);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return a->measure != b->measure ? COMPARE(b->measure, a->measure)
					: COMPARE(a->first_path, b->first_path);
}

/* Sorts the node's paths by their next frame, and counts the different ones. */
static struct tacho_error *sort_paths(struct call_tree *tree, struct call_node *node,
				      size_t *distinct)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	bool sorted = true;

	for (size_t i = 0; i < node->path_count; i++) {
		paths[i].key = PATH_ENDED;
		if (node->depth < paths[i].length)
			TRY(tree->key->of_frame(tree->profile, frame_at(&paths[i], node->depth),
						&paths[i].key));
		sorted &= !i || paths[i - 1].key <= paths[i].key;
	}
	if (!sorted)
		qsort(paths, node->path_count, sizeof(*paths), compare_paths);
	for (size_t i = 0; i < node->path_count && paths[i].key != PATH_ENDED; i++)
		*distinct += !i || paths[i].key != paths[i - 1].key;
	return NULL;
}

struct tacho_error *call_tree_expand(struct call_tree *tree, struct call_node *node)
{
	const struct call_path *paths = tree->paths.items;
	size_t distinct = 0;

	if (node->expanded || !node->path_count)
		return NULL;
	TRY(sort_paths(tree, node, &distinct));
	TRY_ALLOC(node->children = arena_array(&tree->nodes, distinct, sizeof(*node->children)));
	for (size_t i = node->first_path;
	     i < node->first_path + node->path_count && paths[i].key != PATH_ENDED; i++) {
		if (i == node->first_path || paths[i].key != paths[i - 1].key)
			node->children[node->child_count++] =
				(struct call_node){.frame = frame_at(&paths[i], node->depth),
						   .depth = node->depth + 1,
						   .first_path = i};
		struct call_node *child = &node->children[node->child_count - 1];
		bool ends = paths[i].length == child->depth;

		child->path_count++;
		child->measure += paths[i].measure;
		child->samples += paths[i].samples;
		child->ending += ends ? paths[i].measure : 0;
		child->ending_samples += ends ? paths[i].samples : 0;
	}
	qsort(node->children, node->child_count, sizeof(*node->children), compare_nodes);
	node->expanded = true;
	return NULL;
}

void call_tree_free(struct call_tree *tree)
{
	VEC_FREE(&tree->paths);
	arena_free(&tree->nodes);
	*tree = (struct call_tree){0};
}
