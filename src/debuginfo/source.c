#include "debuginfo/source.h"

#include "base/text.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/folding.h"
#include "debuginfo/line_table.h"
#include "object/demangle.h"
#include "object/symbol_table.h"

#define NO_SCOPE UINT32_MAX
#define NO_FUNCTION UINT32_MAX

/* A function, or one inlined call inside it. */
struct inline_scope {
	Dwarf_Die die;
	uint32_t caller;
	const char *name; /* NULL until asked for */
};

struct dwarf_function {
	Dwarf_Die die;
	bool indexed;
	uint32_t scope;
	range_index calls;                   /* to scopes */
	const struct symbol_entry *compared; /* the last one, for which `relation` holds */
	enum symbol_relation relation;
};

/* Functions nested in others are rare, and only sought after a miss. */
enum depth { NOT_INDEXED, TOP_LEVEL_INDEXED, ALL_INDEXED };

struct unit_functions {
	enum depth depth;
	range_index by_address;
	bool has_lines;
	struct line_table lines;
};

struct unit_source {
	VEC(struct unit_functions) units; /* parallel to the DWARF's units */
	VEC(struct dwarf_function) functions;
	VEC(struct inline_scope) scopes;
};

struct scope_walk {
	struct unit_source *source;
	const struct dwarf_unit *unit;
	range_index *index;
	bool everywhere;
};

/* Most are declarations, and this reads only the abbreviation. */
static bool has_code(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges);
}

static struct tacho_error *index_functions(const struct scope_walk *walk, Dwarf_Die *parent,
					   int depth)
{
	struct unit_source *source = walk->source;

	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);
		size_t before = walk->index->count;

		if (tag == DW_TAG_subprogram && has_code(die)) {
			TRY(VEC_RESERVE(&source->functions, 1));
			TRY(dwarf_unit_ranges(walk->unit, die, source->functions.count,
					      walk->index));
			if (walk->index->count > before)
				source->functions.items[source->functions.count++] =
					(struct dwarf_function){.die = *die};
		}
		if (depth < DIE_DEPTH_LIMIT &&
		    (walk->everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module))
			TRY(index_functions(walk, die, depth + 1));
	}
	return NULL;
}

static struct tacho_error *index_calls(const struct scope_walk *walk, Dwarf_Die *parent,
				       uint32_t caller, int depth)
{
	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);
		uint32_t scope = caller;

		if (tag == DW_TAG_inlined_subroutine) {
			scope = (uint32_t)walk->source->scopes.count;
			TRY(VEC_PUSH(&walk->source->scopes,
				     (struct inline_scope){.die = *die, .caller = caller}));
			TRY(dwarf_unit_ranges(walk->unit, die, scope, walk->index));
		} else if (tag != DW_TAG_lexical_block && tag != DW_TAG_try_block &&
			   tag != DW_TAG_catch_block) {
			continue;
		}
		if (depth < DIE_DEPTH_LIMIT)
			TRY(index_calls(walk, die, scope, depth + 1));
	}
	return NULL;
}

static struct tacho_error *index_unit(struct unit_source *source, struct dwarf_unit *unit,
				      struct unit_functions *functions, uint64_t address)
{
	while (!range_index_find(&functions->by_address, address) &&
	       functions->depth != ALL_INDEXED) {
		struct scope_walk walk = {.source = source,
					  .unit = unit,
					  .index = &functions->by_address,
					  .everywhere = ++functions->depth == ALL_INDEXED};

		functions->by_address.count = 0;
		struct tacho_error *error = index_functions(&walk, &unit->contents, 0);

		range_index_finish(&functions->by_address);
		TRY(error);
	}
	return NULL;
}

struct function_choice {
	uint32_t unit, function;
	enum symbol_relation relation;
};

static struct tacho_error *compare_with_symbol(struct dwarf_info *dwarf,
					       const struct symbol_entry *symbol,
					       struct function_choice *choice)
{
	struct dwarf_function *function = &dwarf->source->functions.items[choice->function];

	if (function->compared != symbol)
		TRY(relate_to_symbol(dwarf, &dwarf->units.items[choice->unit], &function->die,
				     symbol, &function->relation));
	function->compared = symbol;
	choice->relation = function->relation;
	return NULL;
}

/* Linkers leave folded and dropped functions at the addresses of others, so the symbol decides. */
static struct tacho_error *choose_function(struct dwarf_info *dwarf, uint64_t address,
					   const struct symbol_entry *symbol,
					   struct function_choice *choice)
{
	if (!dwarf->source)
		TRY_ALLOC(dwarf->source = calloc(1, sizeof(*dwarf->source)));
	TRY(VEC_EXTEND_TO(&dwarf->source->units, dwarf->units.count));
	FOREACH_RANGE_AT(unit, &dwarf->units_by_address, address)
	{
		struct unit_functions *functions = &dwarf->source->units.items[unit->value];

		TRY(dwarf_unit_open(dwarf, &dwarf->units.items[unit->value]));
		TRY_LIBDW(TRY(index_unit(dwarf->source, &dwarf->units.items[unit->value], functions,
					 address)));
		FOREACH_RANGE_AT(range, &functions->by_address, address)
		{
			struct function_choice found = {.unit = unit->value,
							.function = range->value,
							.relation = RELATION_SAME};

			if (symbol && (symbol->has_aliases || unit->enclosing || range->enclosing))
				TRY_LIBDW(TRY(compare_with_symbol(dwarf, symbol, &found)));
			if (choice->function == NO_FUNCTION || found.relation == RELATION_SAME)
				*choice = found;
			if (found.relation == RELATION_SAME)
				return NULL;
		}
	}
	return NULL;
}

static struct tacho_error *find_scope(struct unit_source *source, const struct dwarf_unit *unit,
				      struct dwarf_function *function, uint64_t address,
				      uint32_t *scope)
{
	if (!function->indexed) {
		struct scope_walk walk = {
			.source = source, .unit = unit, .index = &function->calls};

		function->calls.count = 0;
		function->scope = (uint32_t)source->scopes.count;
		TRY(VEC_PUSH(&source->scopes,
			     (struct inline_scope){.die = function->die, .caller = NO_SCOPE}));
		TRY(index_calls(&walk, &function->die, function->scope, 0));
		range_index_finish(&function->calls);
		function->indexed = true;
	}
	const struct range *call = range_index_find(&function->calls, address);

	*scope = call ? call->value : function->scope;
	return NULL;
}

static struct tacho_error *name_scope(struct dwarf_info *dwarf, struct inline_scope *scope)
{
	if (scope->name)
		return NULL;
	const char *mangled = die_linkage_name(&scope->die);

	if (mangled && !dwarf->keep_mangled)
		TRY_ALLOC(scope->name = demangle(&dwarf->arena, mangled));
	else
		scope->name = mangled ? mangled : dwarf_diename(&scope->die);
	return NULL;
}

static const char *file_numbered(struct dwarf_unit *unit, uint64_t number)
{
	Dwarf_Files *files;
	size_t count;

	return dwarf_getsrcfiles(&unit->die, &files, &count) == 0 && number < count
		       ? dwarf_filesrc(files, number, NULL, NULL)
		       : NULL;
}

static struct line_row declaration_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file = 0;
	int line = 0;

	dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &file);
	dwarf_decl_line(function, &line);
	return (struct line_row){.file = (uint32_t)file, .line = (uint32_t)line};
}

static struct tacho_error *find_line(struct dwarf_info *dwarf, struct function_choice choice,
				     uint64_t address, struct source_frame *frame)
{
	struct dwarf_unit *unit = &dwarf->units.items[choice.unit];
	struct unit_functions *functions = &dwarf->source->units.items[choice.unit];
	struct line_row declaration = {0};

	if (!functions->has_lines) {
		struct bytes section = elf_file_section_bytes(dwarf->file, ".debug_line");

		/* libdw has unpacked it. */
		if (!section.size)
			section = elf_file_section_bytes(dwarf->file, ".zdebug_line");
		functions->has_lines = true;
		TRY(line_table_read(
			&functions->lines,
			elf_file_scanner(
				dwarf->file,
				bytes_after(section,
					    die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX)))));
	}
	if (choice.function != NO_FUNCTION)
		declaration = declaration_of(&dwarf->source->functions.items[choice.function].die);
	const struct line_row *row = line_table_find(&functions->lines, address, declaration);

	if (row)
		*frame = (struct source_frame){.file = file_numbered(unit, row->file),
					       .line = row->line};
	return NULL;
}

static void find_call_site(struct dwarf_unit *unit, Dwarf_Die *call, struct source_frame *frame)
{
	frame->file = file_numbered(unit, die_number(call, DW_AT_call_file, UINT64_MAX));
	frame->line = (uint32_t)die_number(call, DW_AT_call_line, 0);
}

static bool follow_to(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

/* GCC gives a place only to a lambda's class, which `this` points to. */
static void place_lambda(Dwarf_Die die, struct source_frame *frame)
{
	int line = 0, column = 0;

	if (dwarf_decl_line(&die, &line) != 0 &&
	    !(follow_to(&die, DW_AT_abstract_origin) && follow_to(&die, DW_AT_object_pointer) &&
	      follow_to(&die, DW_AT_type) && dwarf_peel_type(&die, &die) == 0 &&
	      follow_to(&die, DW_AT_type) && dwarf_peel_type(&die, &die) == 0 &&
	      dwarf_decl_line(&die, &line) == 0))
		return;
	dwarf_decl_column(&die, &column);
	frame->lambda_file = dwarf_decl_file(&die);
	frame->lambda_line = (uint32_t)line;
	frame->lambda_column = (uint32_t)column;
}

/* Past the limit, the last frame keeps being replaced, so that it ends as the real function. */
static struct tacho_error *list_frames(struct dwarf_info *dwarf, struct dwarf_unit *unit,
				       uint32_t index, bool with_lines, struct source_frame *frames,
				       size_t *count)
{
	for (struct source_frame *frame = frames;;) {
		struct inline_scope *scope = &dwarf->source->scopes.items[index];

		TRY(name_scope(dwarf, scope));
		frame->function = scope->name;
		if (dwarf->places_lambdas && scope->name && scope->caller != NO_SCOPE &&
		    (text_starts_with(scope->name, "operator()") ||
		     text_ends_with(scope->name, RUST_CLOSURE)))
			place_lambda(scope->die, frame);
		*count = (size_t)(frame - frames) + 1;
		if ((index = scope->caller) == NO_SCOPE)
			return NULL;
		frame += *count < INLINE_DEPTH_LIMIT;
		*frame = (struct source_frame){0};
		if (with_lines)
			find_call_site(unit, &scope->die, frame);
	}
}

struct tacho_error *source_find(struct dwarf_info *dwarf, uint64_t address,
				const struct symbol_entry *symbol, bool with_lines,
				struct source_frame frames[INLINE_DEPTH_LIMIT], size_t *count)
{
	const struct range *range = range_index_find(&dwarf->units_by_address, address);
	uint32_t scope;

	*count = 0;
	if (!range)
		return NULL;
	struct function_choice choice = {.unit = range->value, .function = NO_FUNCTION};

	TRY(choose_function(dwarf, address, symbol, &choice));
	if (choice.relation == RELATION_FOLDED)
		return NULL;
	frames[0] = (struct source_frame){0};
	if (with_lines)
		TRY_LIBDW(TRY(find_line(dwarf, choice, address, frames)));
	*count = frames[0].file != NULL;
	if (choice.function == NO_FUNCTION)
		return NULL;
	struct dwarf_unit *unit = &dwarf->units.items[choice.unit];
	struct dwarf_function *function = &dwarf->source->functions.items[choice.function];

	TRY_LIBDW(TRY(find_scope(dwarf->source, unit, function, address, &scope)));
	TRY_LIBDW(TRY(list_frames(dwarf, unit, scope, with_lines, frames, count)));
	return NULL;
}

struct tacho_error *source_function(struct dwarf_info *dwarf, uint64_t address,
				    const struct symbol_entry *symbol, struct dwarf_unit **unit,
				    Dwarf_Die *function)
{
	struct function_choice choice = {.function = NO_FUNCTION};

	TRY(choose_function(dwarf, address, symbol, &choice));
	if (choice.function != NO_FUNCTION && choice.relation != RELATION_FOLDED) {
		*unit = &dwarf->units.items[choice.unit];
		*function = dwarf->source->functions.items[choice.function].die;
	}
	return NULL;
}

void source_destroy(struct unit_source *source)
{
	if (!source)
		return;
	VEC_FOREACH(unit, &source->units) {
		VEC_FREE(&unit->by_address);
		line_table_free(&unit->lines);
	}
	VEC_FOREACH(function, &source->functions)
		VEC_FREE(&function->calls);
	VEC_FREE(&source->units);
	VEC_FREE(&source->functions);
	VEC_FREE(&source->scopes);
	free(source);
}
