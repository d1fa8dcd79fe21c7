#include "tui/unfolding.h"

#include "base/escape.h"

/* In percent. What is smaller opens only by hand. */
#define DEEP_SHARE 0.5

enum { INDENT = 2, INDENT_LIMIT = 1000 };

struct tree_walk {
	struct unfolding *unfolding;
	struct call_tree tree;
	double total;
};

static void walk_free(struct tree_walk *walk)
{
	call_tree_free(&walk->tree);
}

static enum fold fold_of(const struct unfolding *unfolding, const struct unfolded_line *line,
			 enum fold otherwise)
{
	const uint32_t *chosen = map_find(&unfolding->folds, line->id);

	return chosen ? (enum fold) * chosen : otherwise;
}

static enum fold inherited_fold(bool deep, double share)
{
	return deep && share >= DEEP_SHARE ? FOLD_DEEP : FOLD_CLOSED;
}

static struct unfolded_line call_line(const struct tree_walk *walk,
				      const struct unfolded_line *above,
				      const struct call_node *node, int depth)
{
	uint32_t function = walk->tree.profile->stream->frames.frames.items[node->frame].function;

	return (struct unfolded_line){.kind = LINE_CALL,
				      .row = above->row,
				      .frame = node->frame,
				      .id = hash_mix(above->id, function),
				      .share = 100 * node->measure / walk->total,
				      .depth = depth,
				      .mark = ' '};
}

/* A run of calls without a fork is listed at one depth, and opens as one. */
static struct tacho_error *add_node(struct tree_walk *walk, struct unfolded_line line,
				    struct call_node *node, enum fold fold)
{
	int depth = line.depth + 1;

	fold = fold_of(walk->unfolding, &line, fold);
	if (node->ending_samples < node->samples || node->ending < node->measure)
		line.mark = fold ? '-' : '+';
	TRY(VEC_PUSH(&walk->unfolding->lines, line));
	if (!fold)
		return NULL;
	TRY(call_tree_expand(&walk->tree, node));
	for (bool in_run = false; node->child_count == 1; in_run = true) {
		bool same_share = node->ending <= 0 && (in_run || line.kind == LINE_CALL);

		node = node->children;
		line = call_line(walk, &line, node, depth);
		line.share = same_share ? -1 : line.share;
		TRY(VEC_PUSH(&walk->unfolding->lines, line));
		TRY(call_tree_expand(&walk->tree, node));
		depth += node->child_count > 1;
	}
	for (size_t i = 0; i < node->child_count; i++) {
		struct unfolded_line child = call_line(walk, &line, &node->children[i], depth);

		TRY(add_node(walk, child, &node->children[i],
			     inherited_fold(fold == FOLD_DEEP, child.share)));
	}
	return NULL;
}

static struct tacho_error *add_tree(struct unfolding *unfolding, struct sheet *sheet,
				    struct unfolded_line line, enum line_kind kind, enum fold fold)
{
	const struct histogram *histogram = sheet->histogram;
	const struct frames *frames = &histogram->profile->stream->frames;
	AUTO(walk_free) struct tree_walk walk = {.unfolding = unfolding, .total = histogram->total};
	const struct row *row = line.row;
	struct call_node *node = &walk.tree.root;

	if (kind == LINE_CALLEES)
		TRY(sheet_callees(sheet, &histogram, &row));
	TRY(call_tree_build(histogram, row, kind == LINE_CALLERS ? ONLY_CALLERS : CALLEES, NULL,
			    &walk.tree));
	/* The row's own function need not be said again. */
	if (node->child_count == 1 && sheet_groups_by(sheet, "symbol") &&
	    frame_function(frames, node->children->frame) == frame_function(frames, line.frame))
		node = node->children;
	TRY(call_tree_expand(&walk.tree, node));
	if (!node->child_count)
		return NULL;
	return add_node(&walk,
			(struct unfolded_line){.kind = kind,
					       .row = line.row,
					       .frame = line.frame,
					       .id = hash_mix(line.id, kind),
					       .share = -1,
					       .depth = 1},
			node, fold);
}

struct tacho_error *unfolding_build(struct unfolding *unfolding, struct sheet *sheet)
{
	const struct histogram *histogram = sheet->histogram;
	bool has_stacks =
		histogram->profile->stream->needs.stacks && !histogram->profile->counts_branches;

	unfolding->lines.count = 0;
	VEC_FOREACH(row, &histogram->rows) {
		struct interned key = row_key(histogram, row);
		struct unfolded_line line = {.kind = LINE_ROW,
					     .row = row,
					     .frame = row->frame,
					     .id = hash_bytes(key.bytes, key.size),
					     .share = row_prominence(histogram, row)};
		enum fold fold =
			fold_of(unfolding, &line, inherited_fold(unfolding->deep, line.share));

		line.mark = !has_stacks ? ' ' : fold ? '-' : '+';
		TRY(VEC_PUSH(&unfolding->lines, line));
		if (line.mark != '-')
			continue;
		TRY(add_tree(unfolding, sheet, line, LINE_CALLERS, fold));
		TRY(add_tree(unfolding, sheet, line, LINE_CALLEES, fold));
	}
	return NULL;
}

void unfolding_free(struct unfolding *unfolding)
{
	VEC_FREE(&unfolding->lines);
	map_free(&unfolding->folds);
}

void unfolded_line_text(const struct sheet *sheet, const struct unfolded_line *line,
			bool with_object, struct out *out)
{
	const struct frames *frames = &sheet->options.profile->stream->frames;
	const struct function *function = frame_function(frames, line->frame);

	out_repeat(out, ' ', 1 + MIN(line->depth * INDENT, INDENT_LIMIT));
	out_printf(out, "%c ", line->mark);
	if (line->kind != LINE_CALL) {
		out_text(out, line->kind == LINE_CALLERS ? "callers" : "callees");
		return;
	}
	if (line->share >= 0) {
		out_percent(out, line->share);
		out_char(out, ' ');
	}
	function_label(function, out);
	if (with_object || !function->name)
		out_printf(out, "  %s",
			   (const char *)interned_bytes(&frames->names, function->dso));
}

struct tacho_error *unfolding_print(const struct unfolding *unfolding, const struct sheet *sheet,
				    struct out *out)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	table_print_groups(out, &sheet->rows.table, sheet->widths.items);
	TRY(table_print_row(out, &sheet->rows.table, sheet->widths.items, HEADER_ROW));
	VEC_FOREACH(line, &unfolding->lines) {
		if (line->kind == LINE_ROW) {
			TRY(table_print_row(out, &sheet->rows.table, sheet->widths.items,
					    (size_t)(line->row - sheet->histogram->rows.items)));
			continue;
		}
		text.length = 0;
		unfolded_line_text(sheet, line, false, &text);
		out_terminal_text(out, out_string(&text), 0);
		out_char(out, '\n');
	}
	return out_flush(&text);
}
