#include "unwind/unwind_cause.h"

#include "base/text.h"
#include "symbol/code.h"

/* Past the start of a stack, the registers of its creator may still lead to one false frame. */
enum { FRAMES_EXAMINED = 2 };

enum stack_start { START_NONE, START_OF_THREAD, START_OF_FIBER };

/* Go's tables do not mark the functions that have no caller on their stack. */
static enum stack_start start_by_name(const char *name)
{
	static const struct {
		const char *name;
		enum stack_start start;
	} known[] = {
		{.name = "runtime.goexit", .start = START_OF_THREAD},
		{.name = "runtime.mstart", .start = START_OF_THREAD},
		{.name = "runtime.rt0_go", .start = START_OF_THREAD},
		{.name = "runtime.mcall", .start = START_OF_FIBER},
		{.name = "runtime.morestack", .start = START_OF_FIBER},
		{.name = "runtime.systemstack", .start = START_OF_FIBER},
		{.name = "runtime.asmcgocall", .start = START_OF_FIBER},
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!text_starts_with(name, known[i].name))
			continue;
		const char *rest = name + strlen(known[i].name);

		if (!*rest || text_equal(rest, ".abi0"))
			return known[i].start;
	}
	return START_NONE;
}

static bool is_generated(const struct mapping *mapping)
{
	return mapping && (mapping->image->key.kind == OBJECT_JIT || mapping->image->is_injected);
}

/* A fiber's creator puts a return address on its new stack, which no call comes before. */
static struct tacho_error *examine_caller(struct process_table *table,
					  const struct walk_trail *trail, bool by_table,
					  uint64_t *address, enum stack_start *start)
{
	const struct arch *arch = trail->arch;
	const struct mapping *mapping = address_space_find(trail->space, *address - 1);
	const struct symbol *symbol = NULL;
	struct object_code code;
	struct object *object;

	*start = START_NONE;
	if (!mapping || mapping->image->key.kind != OBJECT_FILE || is_generated(mapping))
		return NULL;
	uint64_t position = *address + mapping->to_position;

	TRY(image_object(table, mapping->image, &object));
	TRY(object_code(object, position - arch->call_size, &code));
	bool is_planted = code.size >= arch->call_size && !arch->is_call(code.bytes);

	/* Copies that are too short are common, and no reason to load symbols while recording. */
	if (is_planted || !trail->ran_out)
		TRY(object_symbol(object, position - 1, 0, &symbol));
	if (symbol)
		*start = start_by_name(symbol->name);
	if (!*start && is_planted && by_table) {
		*start = START_OF_FIBER;
		++*address;
	}
	return NULL;
}

static struct tacho_error *end_as(struct unwound_stack *stack, enum unwind_end end,
				  enum stack_cause cause)
{
	stack->end = end;
	stack->cause = cause;
	return NULL;
}

struct tacho_error *find_cause(struct process_table *table, const struct walk_trail *trail,
			       const struct sample *sample, struct unwound_stack *stack)
{
	enum stack_start start;

	for (size_t back = 0; back < FRAMES_EXAMINED && back + 1 < stack->count; back++) {
		TRY(examine_caller(table, trail, trail->reached_by_table >> back & 1,
				   &stack->addresses[stack->count - 1 - back], &start));
		if (!start)
			continue;
		stack->count -= back;
		return start == START_OF_THREAD ? end_as(stack, UNWIND_WHOLE, CAUSE_USUAL)
						: end_as(stack, UNWIND_STUCK, CAUSE_FIBER);
	}
	if (stack->count == UNWIND_FRAME_LIMIT)
		return end_as(stack, UNWIND_CUT, CAUSE_FRAME_LIMIT);
	if (trail->left_signal_stack)
		return end_as(stack, UNWIND_CUT, CAUSE_SIGNAL_STACK);
	if (trail->ran_out && sample->stack_size && sample->stack_size == sample->stack_room)
		return end_as(stack, UNWIND_CUT, CAUSE_USUAL);
	/*
	 * The kernel stops copying at a page that is not in memory. Mostly that lies past the
	 * stack's top, so what points there is no frame pointer.
	 */
	if (trail->ran_out && (!sample->stack_size || trail->last_step != SITE_FRAME_POINTER))
		return end_as(stack, UNWIND_CUT, CAUSE_NOT_COPIED);
	if (is_generated(address_space_find(trail->space, stack->addresses[stack->count - 1])))
		return end_as(stack, UNWIND_STUCK, CAUSE_GENERATED_CODE);
	return end_as(stack, UNWIND_STUCK, CAUSE_USUAL);
}
