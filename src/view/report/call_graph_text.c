#include "view/report/call_graph_text.h"

#include "base/escape.h"

#define MARGIN "            "
#define BRANCH_GAP "          "

struct chain {
	const struct call_node *end;
	size_t text; /* offset in printer.chain_texts */
};

struct graph_printer {
	struct out *out;
	const struct graph_style *style;
	double total;
	struct call_tree tree;
	struct out prefix; /* of a tree's lines, or the path so far of a flat or folded chain */
	struct out label;
	const char *separator;
	VEC(struct chain) chains;
	struct out chain_texts;
};

static void printer_free(struct graph_printer *printer)
{
	call_tree_free(&printer->tree);
	out_free(&printer->prefix);
	out_free(&printer->label);
	out_free(&printer->chain_texts);
	VEC_FREE(&printer->chains);
}

struct tacho_error *call_node_label(const struct call_tree *tree, const struct call_node *node,
				    struct out *out)
{
	uint64_t line;

	function_label(frame_function(&tree->profile->stream->frames, node->frame), out);
	if (!tree->key->needs_addresses)
		return NULL;
	TRY(tree->key->of_frame(tree->profile, node->frame, &line));
	out_char(out, ' ');
	sort_key_text(tree->key, tree->profile, line, out);
	return NULL;
}

static struct tacho_error *print_label(struct graph_printer *printer, const struct call_node *node,
				       struct out *out)
{
	printer->label.length = 0;
	TRY(call_node_label(&printer->tree, node, &printer->label));
	out_terminal_text(out, out_string(&printer->label), 0);
	return NULL;
}

static void print_value(struct graph_printer *printer, double measure, uint64_t samples,
			double whole)
{
	if (printer->style->value == GRAPH_PERCENT)
		out_percent(printer->out, 100 * measure / whole);
	else if (printer->style->value == GRAPH_PERIOD)
		out_fixed(printer->out, measure, 0, 0);
	else
		out_u64(printer->out, samples, 0);
}

static bool is_shown(const struct graph_printer *printer, double measure, double whole)
{
	return 100 * measure >= printer->style->threshold * whole;
}

static void start_line(struct graph_printer *printer, const char *text)
{
	out_text(printer->out, out_string(&printer->prefix));
	out_text(printer->out, text);
}

static bool has_one_path_on(const struct call_node *node)
{
	return node->child_count == 1 && node->children[0].path_count == node->path_count;
}

static struct tacho_error *print_branches(struct graph_printer *printer, struct call_node *node);

/* The node's name ends the current line. Those below it follow until the paths part. */
static struct tacho_error *print_run(struct graph_printer *printer, struct call_node *node)
{
	for (;; node = node->children) {
		TRY(print_label(printer, node, printer->out));
		out_char(printer->out, '\n');
		TRY(call_tree_expand(&printer->tree, node));
		if (!has_one_path_on(node))
			return print_branches(printer, node);
		start_line(printer, "");
	}
}

static struct tacho_error *print_branches(struct graph_printer *printer, struct call_node *node)
{
	bool fractal = printer->style->shape == GRAPH_FRACTAL;
	double whole = fractal ? node->measure : printer->total, rest = 0;
	size_t shown = 0, prefix_length = printer->prefix.length,
	       limit = printer->style->print_limit;
	uint64_t rest_samples = 0;

	for (size_t i = 0; i < node->child_count; i++) {
		bool fits = is_shown(printer, node->children[i].measure, whole) &&
			    (!limit || shown < limit);

		shown += fits;
		rest += fits || !fractal ? 0 : node->children[i].measure;
		rest_samples += fits ? 0 : node->children[i].samples;
	}
	for (size_t i = 0; i < shown; i++) {
		const char *stem = i + 1 < shown || rest > 0 ? "|" : " ";

		start_line(printer, "|" BRANCH_GAP "\n");
		start_line(printer, stem);
		out_text(printer->out, "--");
		print_value(printer, node->children[i].measure, node->children[i].samples, whole);
		out_text(printer->out, "--");
		out_printf(&printer->prefix, "%s" BRANCH_GAP, stem);
		TRY(print_run(printer, &node->children[i]));
		printer->prefix.length = prefix_length;
	}
	if (rest > 0) {
		start_line(printer, " --");
		print_value(printer, rest, rest_samples, whole);
		out_text(printer->out, "--[...]\n");
	}
	return NULL;
}

static struct tacho_error *print_tree(struct graph_printer *printer)
{
	struct call_node *root = &printer->tree.root;

	out_text(&printer->prefix, MARGIN);
	if (!has_one_path_on(root))
		return print_branches(printer, root);
	out_text(printer->out, MARGIN "|\n" MARGIN "---");
	out_text(&printer->prefix, "   ");
	return print_run(printer, root->children);
}

static struct tacho_error *collect_chains(struct graph_printer *printer, struct call_node *node)
{
	size_t path_length = printer->prefix.length;

	TRY(call_tree_expand(&printer->tree, node));
	for (struct call_node *child = node->children;
	     child && child < node->children + node->child_count &&
	     is_shown(printer, child->measure, printer->total);
	     child++) {
		out_text(&printer->prefix, path_length ? printer->separator : "");
		TRY(print_label(printer, child, &printer->prefix));
		if (child->ending > 0 && is_shown(printer, child->ending, printer->total)) {
			TRY(VEC_PUSH(
				&printer->chains,
				(struct chain){.end = child, .text = printer->chain_texts.length}));
			out_bytes(&printer->chain_texts, out_string(&printer->prefix),
				  printer->prefix.length + 1);
		}
		TRY(collect_chains(printer, child));
		printer->prefix.length = path_length;
	}
	return NULL;
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return a->end->ending != b->end->ending ? COMPARE(b->end->ending, a->end->ending)
						: COMPARE(a->text, b->text);
}

static struct tacho_error *print_chains(struct graph_printer *printer)
{
	bool flat = printer->style->shape == GRAPH_FLAT;

	printer->separator = flat                 ? "\n" MARGIN "    "
			     : printer->separator ? printer->separator
						  : ";";
	TRY(collect_chains(printer, &printer->tree.root));
	TRY(out_flush(&printer->chain_texts));
	VEC_SORT(&printer->chains, compare_chains);
	if (printer->style->print_limit)
		printer->chains.count = MIN(printer->chains.count, printer->style->print_limit);
	VEC_FOREACH(chain, &printer->chains) {
		out_text(printer->out, flat ? " " BRANCH_GAP : "");
		print_value(printer, chain->end->ending, chain->end->ending_samples,
			    printer->total);
		out_text(printer->out, flat ? printer->separator : " ");
		out_text(printer->out, out_string(&printer->chain_texts) + chain->text);
		out_text(printer->out, flat ? "\n\n" : "\n");
	}
	return NULL;
}

struct tacho_error *print_call_graph(struct out *out, const struct histogram *histogram,
				     const struct row *row, const struct graph_style *style,
				     const char *separator)
{
	AUTO(printer_free)
	struct graph_printer printer = {.out = out,
					.style = style,
					.total = histogram->total,
					.prefix = OUT_MEMORY,
					.label = OUT_MEMORY,
					.separator = separator,
					.chain_texts = OUT_MEMORY};
	bool is_tree = style->shape == GRAPH_TREE || style->shape == GRAPH_FRACTAL;

	/* Most rows are too small for any path to show, and need no tree. */
	if (row->children <= 0 || !is_shown(&printer, row->children, histogram->total))
		return NULL;
	TRY(call_tree_build(histogram, row, style->direction, style->key, &printer.tree));
	TRY(is_tree ? print_tree(&printer) : print_chains(&printer));
	if (is_tree && printer.tree.root.child_count)
		out_char(out, '\n');
	return error_first(out_flush(&printer.prefix), out_flush(&printer.label));
}
