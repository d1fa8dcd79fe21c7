#include "probe/scopes.h"

#include "debuginfo/cfi.h"
#include "symbol/code.h"

#include <inttypes.h>

enum { WORD = 8, FLOAT_ARGUMENT_LIMIT = 8 };

/* A method of a local class or a lambda may lie anywhere, so only a `deep` search finds it. */
static bool find_function(Dwarf_Die *parent, uint64_t address, bool deep, int depth,
			  Dwarf_Die *function)
{
	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram && dwarf_haspc(die, address) > 0) {
			*function = *die;
			return true;
		}
		if ((deep || tag == DW_TAG_namespace || tag == DW_TAG_module) &&
		    depth < DIE_DEPTH_LIMIT &&
		    find_function(die, address, deep, depth + 1, function))
			return true;
	}
	return false;
}

static bool enter_scope(struct probe_scopes *scopes)
{
	FOREACH_CHILD(die, &scopes->dies[scopes->count - 1])
	{
		int tag = dwarf_tag(die);

		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    dwarf_haspc(die, scopes->address) > 0) {
			scopes->dies[scopes->count++] = *die;
			return true;
		}
	}
	return false;
}

struct tacho_error *scopes_find(struct program *program, uint64_t address,
				const Dwarf_Die *innermost, struct probe_scopes *scopes)
{
	struct program_function function;
	Dwarf_CU *unit = NULL;
	Dwarf *dwarf;

	*scopes = (struct probe_scopes){.program = program, .address = address};
	TRY(program_dwarf(program, &dwarf));
	TRY(program_function_at(program, address, &function));
	while (dwarf && !scopes->count &&
	       dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &scopes->unit, NULL) == 0)
		scopes->count = dwarf_haspc(&scopes->unit, address) > 0 &&
				(find_function(&scopes->unit, address, false, 0, scopes->dies) ||
				 find_function(&scopes->unit, address, true, 0, scopes->dies));
	scopes->is_entry =
		!innermost && function.start == address && !function_is_fragment(&function);
	while (scopes->count && scopes->count < SCOPE_LIMIT && !scopes->is_entry &&
	       !(innermost && innermost->addr == scopes->dies[scopes->count - 1].addr) &&
	       enter_scope(scopes))
		;
	/* An inlined call may start at an instruction that is not its own. */
	if (innermost && scopes->count && scopes->count < SCOPE_LIMIT &&
	    innermost->addr != scopes->dies[scopes->count - 1].addr)
		scopes->dies[scopes->count++] = *innermost;
	return NULL;
}

size_t scopes_innermost_call(struct probe_scopes *scopes)
{
	size_t index = scopes->count - 1;

	while (index && dwarf_tag(&scopes->dies[index]) == DW_TAG_lexical_block)
		index--;
	return index;
}

bool die_bare_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

bool die_is_result(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	bool is_result = false;

	dwarf_formflag(dwarf_attr_integrate(parameter, DW_AT_variable_parameter, &attribute),
		       &is_result);
	return is_result;
}

const char *fetch_place_text(struct arena *arena, struct fetch_place place)
{
	if (!place.base || !place.in_memory)
		return place.base;
	if (place.is_global)
		return arena_format(arena, "@%s+%" PRId64, place.base, place.offset);
	return arena_format(arena, "%+" PRId64 "(%s)", place.offset, place.base);
}

static const char *register_text(struct program *program, uint64_t number)
{
	const char *name = convention_register(program->convention, number);

	return name ? arena_format(&program->arena, "%%%s", name) : NULL;
}

static struct fetch_place in_memory(struct program *program, uint64_t number, int64_t offset)
{
	return (struct fetch_place){
		.base = register_text(program, number), .in_memory = true, .offset = offset};
}

static struct fetch_place constant(struct program *program, uint64_t value)
{
	return (struct fetch_place){.base = arena_format(&program->arena, "\\%" PRIu64, value)};
}

static bool is_register(const Dwarf_Op *op, uint64_t *number)
{
	*number = op->atom == DW_OP_regx ? op->number : op->atom - (uint64_t)DW_OP_reg0;
	return op->atom == DW_OP_regx || *number <= DW_OP_reg31 - DW_OP_reg0;
}

static struct tacho_error *find_frame_base(struct probe_scopes *scopes, struct fetch_place *place)
{
	struct program *program = scopes->program;
	const struct calling_convention *convention = program->convention;
	const struct cfi_row *row = NULL;
	Dwarf_Attribute attribute;
	uint64_t number, offset;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(scopes->dies, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, scopes->address, &ops, &count, 1) != 1 || count != 1)
		return NULL;
	if (is_register(ops, &number) && !scopes->is_entry)
		*place = in_memory(program, number, 0);
	if (ops->atom != DW_OP_call_frame_cfa)
		return NULL;
	if (scopes->is_entry) {
		*place = in_memory(program, convention->arch->sp, convention->entry_cfa);
		return NULL;
	}
	if (elf_file_offset_of(program->file, scopes->address, &offset))
		TRY(object_cfi_row(program->object, convention->arch->machine, offset, &row));
	if (row && row->cfa_register < CFI_REGISTERS)
		*place = in_memory(program, row->cfa_register, row->cfa_offset);
	return NULL;
}

/* The kernel counts from where the probe's part of the file would put the file's start. */
static struct fetch_place global(const struct probe_scopes *scopes, Dwarf_Die *variable,
				 uint64_t address)
{
	struct fetch_place place = {.in_memory = true, .is_global = true};
	uint64_t offset;

	if (scopes->is_kernel) {
		place.base = dwarf_diename(variable);
	} else if (elf_file_offset_of(scopes->program->file, scopes->address, &offset)) {
		place.base = "";
		place.offset = (int64_t)(address - (scopes->address - offset));
	}
	return place;
}

struct location_program {
	Dwarf_Die *variable;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
};

static struct fetch_place computed_value(struct probe_scopes *scopes,
					 struct location_program *location)
{
	Dwarf_Op *op = location->ops;
	Dwarf_Attribute inner;
	uint64_t number;
	size_t count;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return constant(scopes->program, op->atom - DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return constant(scopes->program, op->number);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31 && !op->number)
		return (struct fetch_place){
			.base = register_text(scopes->program, op->atom - DW_OP_breg0)};
	if (scopes->is_entry &&
	    (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) &&
	    dwarf_getlocation_attr(&location->attribute, op, &inner) == 0 &&
	    dwarf_getlocation(&inner, &op, &count) == 0 && count == 1 && is_register(op, &number))
		return (struct fetch_place){.base = register_text(scopes->program, number)};
	return (struct fetch_place){0};
}

static struct tacho_error *evaluate(struct probe_scopes *scopes, struct location_program *location,
				    struct fetch_place *place)
{
	const Dwarf_Op *op = location->ops;
	Dwarf_Attribute indexed;
	uint64_t number;

	if (location->count == 2 && op[1].atom == DW_OP_stack_value)
		*place = computed_value(scopes, location);
	if (location->count != 1)
		return NULL;
	if (is_register(op, &number)) {
		place->base = register_text(scopes->program, number);
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		*place = in_memory(scopes->program, op->atom - DW_OP_breg0, (int64_t)op->number);
	} else if (op->atom == DW_OP_addr) {
		*place = global(scopes, location->variable, op->number);
	} else if (op->atom == DW_OP_addrx &&
		   dwarf_getlocation_attr(&location->attribute, op, &indexed) == 0 &&
		   dwarf_formaddr(&indexed, &number) == 0) {
		*place = global(scopes, location->variable, number);
	} else if (op->atom == DW_OP_fbreg) {
		TRY(find_frame_base(scopes, place));
		place->offset += (int64_t)op->number;
	}
	return NULL;
}

/* Narrows the program to the piece that holds the offset, and makes that relative to it. */
static void choose_piece(struct location_program *location, uint64_t *offset)
{
	Dwarf_Op *start = location->ops, *end = start + location->count;

	for (Dwarf_Op *op = start; op < end; op++) {
		if (op->atom != DW_OP_piece)
			continue;
		if (*offset < op->number) {
			end = op;
			break;
		}
		*offset -= op->number;
		start = op + 1;
	}
	location->ops = start;
	location->count = (size_t)(end - start);
}

enum passing { PASSED_AS_INTEGER, PASSED_AS_FLOAT, PASSED_OTHERWISE };

static enum passing passing_of(Dwarf_Die *type)
{
	uint64_t size = die_number(type, DW_AT_byte_size, WORD);

	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		if (size > WORD || die_number(type, DW_AT_encoding, 0) == DW_ATE_complex_float)
			return PASSED_OTHERWISE;
		return die_number(type, DW_AT_encoding, 0) == DW_ATE_float ? PASSED_AS_FLOAT
									   : PASSED_AS_INTEGER;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_enumeration_type:
		return PASSED_AS_INTEGER;
	default:
		return PASSED_OTHERWISE;
	}
}

/* How many registers the address of the result takes before the arguments; -1 if unknown. */
static int hidden_arguments(struct probe_scopes *scopes)
{
	Dwarf_Word size;
	Dwarf_Die type;

	if (!scopes->program->convention->passes_result_address ||
	    !die_bare_type(scopes->dies, &type) || dwarf_tag(&type) == DW_TAG_base_type ||
	    passing_of(&type) != PASSED_OTHERWISE)
		return 0;
	if (dwarf_aggregate_size(&type, &size) == 0 && size > (Dwarf_Word)2 * WORD)
		return 1;
	/* In C++, a small result is in memory too if it has a destructor. */
	return die_linkage_name(scopes->dies) ? -1 : 0;
}

/* Unoptimised code describes only the copy that its prologue will make. */
static struct fetch_place by_convention(struct probe_scopes *scopes, const Dwarf_Die *parameter)
{
	const struct calling_convention *convention = scopes->program->convention;
	int language = dwarf_srclang(&scopes->unit), hidden = hidden_arguments(scopes);
	size_t integers = (size_t)hidden, floats = 0;
	int64_t stack = convention->entry_cfa;
	Dwarf_Die type;

	if (hidden < 0 || language == DW_LANG_Go || language == DW_LANG_Rust)
		return (struct fetch_place){0};
	FOREACH_CHILD(die, scopes->dies)
	{
		if (dwarf_tag(die) != DW_TAG_formal_parameter)
			continue;
		enum passing passing =
			die_bare_type(die, &type) ? passing_of(&type) : PASSED_OTHERWISE;
		struct fetch_place place = {0};

		if (passing == PASSED_OTHERWISE)
			break;
		if (passing == PASSED_AS_INTEGER && integers < convention->argument_count) {
			place.base =
				register_text(scopes->program, convention->arguments[integers++]);
		} else if (passing == PASSED_AS_INTEGER || floats++ >= FLOAT_ARGUMENT_LIMIT) {
			place = in_memory(scopes->program, convention->arch->sp, stack);
			stack += WORD;
		}
		if (die->addr == parameter->addr)
			return place;
	}
	return (struct fetch_place){0};
}

/* Whether the place is in the frame that the function has yet to make. */
static bool is_not_made_yet(const struct probe_scopes *scopes, struct location_program *location,
			    struct fetch_place place)
{
	return scopes->is_entry && location->count == 1 &&
	       (location->ops->atom == DW_OP_fbreg
			? !place.base || place.offset < scopes->program->convention->entry_cfa
			: place.in_memory && !place.is_global &&
				  dwarf_whatform(&location->attribute) == DW_FORM_exprloc);
}

/* gcc gives what holds only on an inlined call's entry a range of no length. */
static bool choose_range(struct location_program *location, uint64_t address)
{
	Dwarf_Addr base, start, end;

	if (dwarf_getlocation_addr(&location->attribute, address, &location->ops, &location->count,
				   1) == 1)
		return true;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&location->attribute, at, &base, &start, &end, &location->ops,
				      &location->count)) > 0;)
		if (start == address && end == address)
			return true;
	location->count = 0;
	return false;
}

struct tacho_error *scopes_locate(struct probe_scopes *scopes, Dwarf_Die *variable, uint64_t offset,
				  struct fetch_place *place)
{
	struct location_program location = {.variable = variable};
	struct program *program = scopes->program;
	struct program_function function;
	Dwarf_Sword value;

	*place = (struct fetch_place){0};
	if (!program->convention)
		return NULL;
	if (dwarf_attr_integrate(variable, DW_AT_const_value, &location.attribute)) {
		/* A constant's form says nothing of its sign, which its type then supplies. */
		if (dwarf_whatform(&location.attribute) == DW_FORM_sdata ||
				    dwarf_whatform(&location.attribute) == DW_FORM_implicit_const
			    ? dwarf_formsdata(&location.attribute, &value) == 0
			    : dwarf_formudata(&location.attribute, (Dwarf_Word *)&value) == 0)
			*place = constant(program, (uint64_t)value);
	} else if (dwarf_attr_integrate(variable, DW_AT_location, &location.attribute) &&
		   choose_range(&location, scopes->address)) {
		choose_piece(&location, &offset);
		TRY(evaluate(scopes, &location, place));
	}
	if (is_not_made_yet(scopes, &location, *place)) {
		TRY(program_function_at(program, scopes->address, &function));
		/* The compiler's copies of a function, as f.isra.0, take other arguments. */
		*place = function.symbol && strchr(function.symbol, '.')
				 ? (struct fetch_place){0}
				 : by_convention(scopes, variable);
	}
	place->offset += (int64_t)offset;
	if (offset && !place->in_memory)
		place->base = NULL;
	TRY_ALLOC(!program->arena.has_failed);
	return NULL;
}
