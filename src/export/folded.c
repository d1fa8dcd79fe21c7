/* A line for each stack, as flame-graph scripts take it: "command;outer;inner weight". */
#include "export/export.h"

#include "analysis/timeline/flame.h"
#include "base/escape.h"

/* A semicolon would start another frame, and a line end another stack. */
static void add_frame(struct out *path, const char *name)
{
	out_repeat(path, ';', path->length > 0);
	size_t start = path->length;
	out_terminal_text(path, name, 0);
	for (size_t i = start; i < path->length; i++)
		if (path->bytes[i] == ';')
			path->bytes[i] = ':';
}

struct tacho_error *export_folded(struct out *out, const struct stack_profile *stacks,
				  bool inverted)
{
	AUTO(flame_free) struct flame flame = {0};
	AUTO_OUT struct out path = OUT_MEMORY;
	AUTO_VEC VEC(size_t) lengths = {0};

	TRY(flame_add(&flame, &stacks->timeline, stacks->weighing, FLAME_NEW, inverted));
	for (uint32_t index = ROOT_NODE; (index = flame_next(&flame, index)) != ROOT_NODE;) {
		const struct flame_node *node = &flame.nodes.items[index];

		TRY(VEC_EXTEND_TO(&lengths, (size_t)node->depth + 1));
		path.length = lengths.items[node->depth - 1];
		add_frame(&path, flame_name(&flame, node));
		TRY(out_flush(&path));
		lengths.items[node->depth] = path.length;
		if (node->self > 0) {
			out_text(out, out_string(&path));
			out_char(out, ' ');
			out_fixed(out, MAX(node->self, 1), 0, 0);
			out_char(out, '\n');
		}
	}
	return NULL;
}
