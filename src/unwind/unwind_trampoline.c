#include "unwind/unwind_trampoline.h"

#include "runtime/python/plumbing.h"
#include "runtime/runtime.h"

struct tacho_error *recognise_trampoline(struct process_table *table, struct address_space *space,
					 uint64_t pc, uint64_t callee, enum unwind_site_kind *kind)
{
	const struct mapping *mapping = address_space_find(space, pc);
	const struct symbol *symbol;
	struct object *object;

	if (!mapping || mapping->image->key.kind != OBJECT_JIT)
		return NULL;
	mapping = address_space_find(space, callee);
	if (!mapping || runtime_of_file(mapping->image->short_name) != &python_runtime)
		return NULL;
	TRY(image_object(table, mapping->image, &object));
	TRY(object_symbol(object, callee + mapping->to_position, 0, &symbol));
	/* In a stripped build, the evaluator's cold part has no name. */
	if (!symbol || python_is_evaluator(symbol->name))
		*kind = SITE_FRAME_HALF_MADE;
	return NULL;
}
