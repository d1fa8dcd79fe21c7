/* A line for each stack, as flame-graph scripts take it: "command;outer;inner weight". */
#include "export/export.h"

#include "analysis/timeline/named_stacks.h"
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
	AUTO(named_stacks_free) struct named_stacks named = {0};
	AUTO_OUT struct out path = OUT_MEMORY;
	AUTO_VEC VEC(size_t) lengths = {0};

	TRY(named_stacks_sort(&named, &stacks->timeline, stacks->weighing, inverted));
	VEC_FOREACH(stack, &named.list) {
		size_t level = stack > named.list.items
				       ? named_stacks_in_common(&named, stack - 1, stack)
				       : 0;

		TRY(VEC_EXTEND_TO(&lengths, stack->depth + 1));
		ASSUME(lengths.items);
		for (path.length = lengths.items[level]; level < stack->depth; level++) {
			add_frame(&path, stacks->timeline.sites
						 .items[named_stack_site(&named, stack, level)]
						 .name);
			lengths.items[level + 1] = path.length;
		}
		TRY(out_flush(&path));
		out_text(out, out_string(&path));
		out_char(out, ' ');
		out_fixed(out, MAX(stack->amount.sum, 1), 0, 0);
		out_char(out, '\n');
	}
	return NULL;
}
