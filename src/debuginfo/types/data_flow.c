#include "debuginfo/types/data_flow.h"

#include "debuginfo/cfi.h"
#include "debuginfo/types/known_value.h"
#include "debuginfo/variable.h"

enum { SLOT_LIMIT = 16, SWEEP_LIMIT = 64, BLOCK_LIMIT = 1 << 16, LINK_LIMIT = 1 << 23 };

/* A word of the frame that holds a pointer. */
struct frame_slot {
	int64_t offset;
	struct known_value value;
};

struct flow_state {
	bool is_reached, is_due;
	uint32_t slot_count;
	int64_t escaped; /* from here up, the frame may be written through pointers */
	struct known_value registers[STEP_REGISTERS];
	struct frame_slot slots[SLOT_LIMIT];
};

struct location_link {
	uint32_t location, next; /* + 1, or 0 */
};

struct data_flow {
	const struct flow_input *input;
	struct type_catalog *catalog;
	const struct arch *arch;
	struct flow_state *states; /* at the start of each block */
	/* For each step, the first link of the pointers that hold there, and of the homes. */
	uint32_t *pointers, *homes;
	VEC(struct location_link) links;
};

#define FOREACH_LOCATION(location_, flow, first)                                          \
	for (const struct location_link *link_ = link_numbered(flow, first); link_;       \
	     link_ = link_numbered(flow, link_->next))                                    \
		for (const struct variable_location *(location_) =                        \
			     &(flow)->input->locations->variables.items[link_->location]; \
		     (location_); (location_) = NULL)

static const struct location_link *link_numbered(const struct data_flow *flow, uint32_t number)
{
	return number ? &flow->links.items[number - 1] : NULL;
}

static struct tacho_error *link_locations(struct data_flow *flow)
{
	const struct flow_graph *graph = flow->input->graph;

	for (uint32_t i = 0; i < flow->input->locations->variables.count; i++) {
		const struct variable_location *location =
			&flow->input->locations->variables.items[i];
		uint32_t *firsts = location->is_home ? flow->homes : flow->pointers;

		for (size_t at = flow_graph_step_from(graph, location->start);
		     at < graph->steps.count && flow->links.count < LINK_LIMIT; at++) {
			const struct step *step = &graph->steps.items[at];

			if (step->address >= location->end && step->address != location->start)
				break;
			if (location->is_home && step->access != STEP_MEMORY)
				continue;
			TRY(VEC_PUSH(&flow->links,
				     (struct location_link){.location = i, .next = firsts[at]}));
			firsts[at] = (uint32_t)flow->links.count;
		}
	}
	return NULL;
}

static struct known_value value_in(const struct flow_state *state, unsigned number)
{
	if (number == SOME_NUMBER)
		return ANY_VALUE;
	if (number == FRAME_BASE)
		return (struct known_value){.base = FROM_FRAME};
	return number == NO_REGISTER ? (struct known_value){0} : state->registers[number];
}

/* Code that is not position-independent has addresses as plain numbers. */
static bool is_address(const struct data_flow *flow, const struct step_sum *sum)
{
	const struct elf_file *file = flow->input->code->file;
	uint64_t offset;

	return sum->is_linked ||
	       (file->header.e_type == ET_EXEC && file->segments.count &&
		(uint64_t)sum->displacement >= file->segments.items[0].address &&
		variable_type_at(flow->catalog, (uint64_t)sum->displacement, &offset));
}

static struct known_value evaluate(const struct data_flow *flow, const struct flow_state *state,
				   const struct step_sum *sum)
{
	struct known_value value = value_in(state, sum->base);

	if (sum->scale) {
		struct known_value index = value_in(state, sum->index);

		/* It may be the distance between two pointers. */
		if (sum->scale == -1 && (index.base || (index.stride == 1 &&
							(!index.unit || index.unit != value.unit))))
			return ANY_VALUE;
		value = value_add(value, value_scale(index, sum->scale));
	}
	if (!sum->displacement)
		return value;
	return value_add(value,
			 (struct known_value){.base = is_address(flow, sum) ? FROM_FILE : FROM_ZERO,
					      .offset = sum->displacement});
}

static struct known_value assigned_value(const struct data_flow *flow,
					 const struct flow_state *state, const struct step *step)
{
	struct step_sum sum = step->sum;
	struct known_value value;

	if (step->is_product) {
		struct known_value factor = value_in(state, step->factor);

		if (factor.base || factor.stride)
			return ANY_VALUE;
		sum.scale = factor.offset;
	}
	if (step->is_choice)
		value = value_join(flow->catalog, value_in(state, sum.base),
				   value_in(state, sum.scale ? sum.index : NO_REGISTER), false);
	else
		value = evaluate(flow, state, &sum);
	if (!step->is_narrow)
		return value;
	value.origin = 0;
	return value.base && sum.base != NO_REGISTER ? ANY_VALUE : value;
}

/* Copies of a value learn its type too. */
static void set_with_copies(struct flow_state *state, unsigned number, struct known_value value)
{
	state->registers[number] = value;
	for (size_t i = 0; value.origin && i < STEP_REGISTERS; i++)
		if (state->registers[i].origin == value.origin)
			state->registers[i] = value;
}

static void take_pointers(const struct data_flow *flow, struct flow_state *state, size_t index)
{
	uint32_t declared = 0, disputed = 0;

	FOREACH_LOCATION(location, flow, flow->pointers[index])
	{
		uint32_t bit = register_bit(location->base);
		struct known_value old = state->registers[location->base];
		/* A register may point to a header, with a variable for what follows that. */
		bool is_weak =
			location->is_weak || (uint64_t)location->offset >= location->type->size;

		if (disputed & bit || location->base == flow->arch->sp)
			continue;
		struct known_value value = value_refine(
			flow->catalog, old, pointer_to(location->type, location->offset), is_weak);

		if (!value_equal(old, value)) {
			int64_t distance = value.offset - old.offset;

			/* Two variables share the register, and neither type has the other in it.
			 */
			if (declared & bit && old.type && !type_equal(old.type, value.type) &&
			    (distance < 0 ||
			     !type_holds(value.type, (uint64_t)distance, old.type))) {
				disputed |= bit;
				value = ANY_VALUE;
			}
			set_with_copies(state, location->base, value);
		}
		declared |= is_weak ? 0 : bit;
	}
}

static struct type_field field_in(const struct variable_location *location, uint64_t offset,
				  uint32_t stride)
{
	return field_at(
		(struct type_place){.type = offset < location->type->size ? location->type : NULL,
				    .offset = (int64_t)offset,
				    .stride = stride},
		false);
}

/* Variables that are never alive together may share their room. */
static struct type_field frame_field(const struct data_flow *flow, const struct flow_state *state,
				     size_t index, struct known_value address)
{
	struct type_field found = {0};

	FOREACH_LOCATION(location, flow, flow->homes[index])
	{
		struct known_value base = value_in(state, location->base);
		uint64_t offset = (uint64_t)address.offset - (uint64_t)base.offset -
				  (uint64_t)location->offset;

		if (is_frame_address(base) &&
		    !field_reconcile(&found, field_in(location, offset, address.stride)))
			return (struct type_field){0};
	}
	return found;
}

/* A register has one type, but several variables may lie at distances from it. */
static struct type_field nearby_field(const struct data_flow *flow, uint32_t first,
				      const struct step_sum *place, uint64_t distance)
{
	struct type_field found = {0};

	FOREACH_LOCATION(location, flow, place->scale ? 0 : first)
	{
		uint64_t offset = location->is_home ? distance - (uint64_t)location->offset
						    : distance + (uint64_t)location->offset;

		if (location->base == place->base && (location->is_home || !location->is_weak) &&
		    !field_reconcile(&found, field_in(location, offset, 0)))
			return (struct type_field){0};
	}
	return found;
}

static struct known_value word_after(struct known_value address, size_t count)
{
	return value_add(address, (struct known_value){.offset = (int64_t)count * POINTER_SIZE});
}

/* At that word of the step's access. */
static struct type_field field_of(const struct data_flow *flow, const struct flow_state *state,
				  size_t index, struct known_value address, size_t word)
{
	const struct step *step = &flow->input->graph->steps.items[index];
	uint64_t distance = (uint64_t)step->place.displacement + word * POINTER_SIZE;

	if (address.base == FROM_FRAME)
		return frame_field(flow, state, index, word_after(address, word));
	struct type_field field = value_field(flow->catalog, word_after(address, word));

	if (!field.type)
		field = nearby_field(flow, flow->pointers[index], &step->place, distance);
	return field.type ? field : nearby_field(flow, flow->homes[index], &step->place, distance);
}

static const struct frame_slot *slot_at(const struct flow_state *state, int64_t offset)
{
	for (size_t i = 0; i < state->slot_count; i++)
		if (state->slots[i].offset == offset)
			return &state->slots[i];
	return NULL;
}

/* Those that overlap the bytes from `start` to `last`. */
static void drop_slots(struct flow_state *state, int64_t start, int64_t last)
{
	uint32_t kept = 0;

	for (size_t i = 0; i < state->slot_count; i++)
		if (state->slots[i].offset > last || state->slots[i].offset + POINTER_SIZE <= start)
			state->slots[kept++] = state->slots[i];
	state->slot_count = kept;
}

static bool is_slot(struct known_value address)
{
	return is_frame_address(address) && address.offset == (int32_t)address.offset;
}

static struct known_value load(const struct data_flow *flow, const struct flow_state *state,
			       size_t index, struct known_value address, size_t word)
{
	const struct frame_slot *slot =
		is_slot(address) ? slot_at(state, word_after(address, word).offset) : NULL;
	struct type_field field = field_of(flow, state, index, address, word);
	struct data_type *target =
		field.type ? pointer_target_at(flow->catalog, field.type, field.offset) : NULL;

	return value_refine(flow->catalog, slot ? slot->value : ANY_VALUE, pointer_to(target, 0),
			    target && target->size == 1);
}

static void store(struct flow_state *state, const struct step *step, struct known_value address)
{
	if (!is_slot(address)) {
		drop_slots(state,
			   address.base == FROM_FRAME ? MIN(address.offset, state->escaped)
						      : state->escaped,
			   INT64_MAX);
		return;
	}
	drop_slots(state, address.offset, address.offset + step->width - 1);
	for (size_t i = 0; i < STEP_TRANSFERS; i++) {
		struct known_value value = value_in(state, step->stored[i]);

		value.origin = 0;
		if (value.base && state->slot_count < SLOT_LIMIT)
			state->slots[state->slot_count++] = (struct frame_slot){
				.offset = word_after(address, i).offset, .value = value};
	}
}

static struct data_access describe(const struct data_flow *flow, const struct flow_state *state,
				   size_t index, struct known_value address)
{
	static const enum data_kind kinds[] = {[STEP_NO_ACCESS] = DATA_NONE,
					       [STEP_STACK] = DATA_STACK,
					       [STEP_CANARY] = DATA_CANARY,
					       [STEP_OPAQUE] = DATA_UNKNOWN};
	const struct step *step = &flow->input->graph->steps.items[index];

	if (step->access != STEP_MEMORY)
		return (struct data_access){.kind = kinds[step->access]};
	struct type_field field = field_of(flow, state, index, address, 0);

	/* An access that leaves its type shows a cast, unless it takes several elements at once. */
	if (field.type && step->width > field.type->size - field.offset && !field.type->is_open &&
	    (field.offset || !(step->is_vector || step->width > POINTER_SIZE)))
		field.type = NULL;
	if (field.type)
		return (struct data_access){.kind = DATA_TYPED,
					    .width = step->width,
					    .is_global = address.base == FROM_FILE,
					    .field = field,
					    .catalog = flow->catalog};
	return (struct data_access){.kind = address.base == FROM_FRAME ||
							    step->place.base == flow->arch->sp
						    ? DATA_STACK
						    : DATA_UNKNOWN,
				    .width = step->width};
}

/*
 * A value that is no copy gets an origin, by the place that makes it. The copies from an earlier
 * turn of a loop have lost theirs, since the way into the loop does not have it.
 */
static void set_register(struct flow_state *state, size_t index, unsigned number,
			 struct known_value value)
{
	if (number == NO_REGISTER)
		return;
	uint32_t origin = (uint32_t)((index + 1) * STEP_REGISTERS + number);

	if (!value.origin)
		value.origin = origin;
	if (value.stride && value.stride <= INT32_MAX && !value.unit) {
		value.unit = origin;
		value.factor = (int32_t)value.stride;
	}
	state->registers[number] = value;
}

/* Whether it sets the stack or frame pointer. Only x86 uses the second for other things too. */
static bool keeps_frame(const struct arch *arch, const struct step *step, struct known_value value)
{
	return step->assigned == arch->sp ||
	       (step->assigned == arch->fp &&
		(arch->link != CFI_REGISTERS || value.offset == -2 * (int64_t)POINTER_SIZE));
}

/* `access` may be NULL. */
static void run_step(const struct data_flow *flow, struct flow_state *state, size_t index,
		     struct data_access *access)
{
	const struct step *step = &flow->input->graph->steps.items[index];
	const struct arch *arch = flow->arch;
	struct known_value address = ANY_VALUE, assigned = ANY_VALUE, loaded[STEP_TRANSFERS];
	uint32_t clobbered = step->clobbered;

	take_pointers(flow, state, index);
	if (step->width && (step->access == STEP_MEMORY || step->access == STEP_STACK))
		address = evaluate(flow, state, &step->place);
	if (access)
		*access = describe(flow, state, index, address);
	for (size_t i = 0; i < STEP_TRANSFERS; i++)
		loaded[i] = step->loaded[i] == NO_REGISTER ? ANY_VALUE
							   : load(flow, state, index, address, i);
	if (step->writes)
		store(state, step, address);
	if (step->assigned != NO_REGISTER)
		assigned = assigned_value(flow, state, step);
	if (assigned.base == FROM_FRAME && !keeps_frame(arch, step, assigned))
		state->escaped = MIN(state->escaped, assigned.offset);
	if (step->flow == STEP_CALL) {
		drop_slots(state, state->escaped, INT64_MAX);
		clobbered = ~(arch->callee_saved | register_bit(arch->sp));
	}
	for (; clobbered; clobbered &= clobbered - 1)
		set_register(state, index, (unsigned)__builtin_ctz(clobbered), ANY_VALUE);
	if (step->flow == STEP_CALL)
		set_register(state, index, 0, pointer_to(flow->input->results[index], 0));
	set_register(state, index, step->assigned, assigned);
	for (size_t i = 0; i < STEP_TRANSFERS; i++)
		set_register(state, index, step->loaded[i], loaded[i]);
}

static bool join_value(const struct data_flow *flow, struct known_value *value,
		       struct known_value other, bool loops)
{
	struct known_value old = *value;

	if (value_same_origins(old, other) && value_equal(old, other))
		return false;
	*value = value_join(flow->catalog, old, other, loops);
	return !value_same_origins(*value, old) || !value_equal(*value, old);
}

static void join_state(const struct data_flow *flow, struct flow_state *state,
		       const struct flow_state *other, bool loops)
{
	uint32_t kept = 0;

	if (!state->is_reached) {
		*state = *other;
		state->is_reached = state->is_due = true;
		return;
	}
	for (size_t i = 0; i < STEP_REGISTERS; i++)
		state->is_due |= join_value(flow, &state->registers[i], other->registers[i], loops);
	for (size_t i = 0; i < state->slot_count; i++) {
		struct frame_slot slot = state->slots[i];
		const struct frame_slot *same = slot_at(other, slot.offset);

		state->is_due |=
			join_value(flow, &slot.value, same ? same->value : ANY_VALUE, loops);
		if (slot.value.base)
			state->slots[kept++] = slot;
	}
	state->slot_count = kept;
	state->is_due |= other->escaped < state->escaped;
	state->escaped = MIN(state->escaped, other->escaped);
}

/* Unwind tables place the frame in the blocks that no known path reaches with it. */
static struct tacho_error *find_frame(const struct data_flow *flow, const struct basic_block *block,
				      struct flow_state *state)
{
	const struct arch *arch = flow->arch;
	uint64_t address = flow->input->graph->steps.items[block->first].address;
	const struct cfi_row *row;

	if (block->first == block->end || is_frame_address(state->registers[arch->sp]))
		return NULL;
	TRY(cfi_find(flow->input->code->cfi, address, &row));
	if (row && row->cfa_register < CFI_REGISTERS)
		state->registers[row->cfa_register] = (struct known_value){
			.base = FROM_FRAME, .offset = -(int64_t)row->cfa_offset};
	else if (!row && address == flow->input->entry)
		state->registers[arch->sp] = (struct known_value){
			.base = FROM_FRAME,
			.offset = arch->link == CFI_REGISTERS ? -POINTER_SIZE : 0};
	return NULL;
}

/* With `accesses`, it describes them and changes nothing. */
static struct tacho_error *run_block(const struct data_flow *flow, uint32_t number,
				     struct data_access *accesses)
{
	const struct flow_graph *graph = flow->input->graph;
	const struct basic_block *block = &graph->blocks.items[number];
	struct flow_state state = flow->states[number];
	uint32_t next;

	flow->states[number].is_due = false;
	TRY(find_frame(flow, block, &state));
	for (unsigned i = 0; i < flow->arch->dwarf_count; i++)
		set_register(&state, graph->steps.count + number, i, state.registers[i]);
	for (size_t i = block->first; i < block->end; i++) {
		run_step(flow, &state, i, accesses ? &accesses[i] : NULL);
		/* The two run as one, and a sample may name either. */
		if (accesses && i > block->first && graph->steps.items[i].flow == STEP_BRANCH &&
		    graph->steps.items[i - 1].fuses)
			accesses[i] = accesses[i - 1];
	}
	for (size_t i = 0; !accesses && (next = flow_graph_successor(graph, number, i)) != NO_BLOCK;
	     i++)
		join_state(flow, &flow->states[next], &state,
			   graph->blocks.items[next].rank <= block->rank);
	return NULL;
}

static struct tacho_error *solve(struct data_flow *flow, struct data_access *accesses)
{
	const struct flow_graph *graph = flow->input->graph;
	bool has_run = true;

	TRY(link_locations(flow));
	VEC_FOREACH(number, &graph->order) {
		struct flow_state *state = &flow->states[*number];

		state->is_reached = state->is_due = graph->blocks.items[*number].is_root;
		state->escaped = INT64_MAX;
		for (size_t i = 0; state->is_reached && i < STEP_REGISTERS; i++)
			state->registers[i] = ANY_VALUE;
	}
	for (int sweep = 0; has_run; sweep++) {
		if (sweep == SWEEP_LIMIT || flow->links.count == LINK_LIMIT)
			return NULL;
		has_run = false;
		VEC_FOREACH(number, &graph->order)
			if (flow->states[*number].is_due) {
				TRY(run_block(flow, *number, NULL));
				has_run = true;
			}
	}
	VEC_FOREACH(number, &graph->order)
		TRY(run_block(flow, *number, accesses));
	return NULL;
}

struct tacho_error *data_flow_solve(const struct flow_input *input, struct data_access *accesses)
{
	const struct flow_graph *graph = input->graph;

	if (!graph->blocks.count || graph->blocks.count > BLOCK_LIMIT)
		return NULL;
	AUTO_FREE struct flow_state *states = calloc(graph->blocks.count, sizeof(*states));
	AUTO_FREE uint32_t *firsts = calloc(2 * graph->steps.count, sizeof(*firsts));

	TRY_ALLOC(states && firsts);
	struct data_flow flow = {.input = input,
				 .catalog = input->catalog,
				 .arch = arch_of_machine(input->code->file->header.e_machine),
				 .states = states,
				 .pointers = firsts,
				 .homes = firsts + graph->steps.count};
	struct tacho_error *error = solve(&flow, accesses);

	VEC_FREE(&flow.links);
	return error;
}
