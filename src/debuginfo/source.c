#include "debuginfo/source.h"

#include "debuginfo/dwarf.h"
#include "object/demangle.h"

#define NO_SCOPE UINT32_MAX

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
	range_index calls; /* to scopes */
};

/* Functions nested in others are rare, and only sought after a miss. */
enum depth { NOT_INDEXED, TOP_LEVEL_INDEXED, ALL_INDEXED };

struct unit_functions {
	enum depth depth;
	range_index by_address;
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

static struct tacho_error *find_function(struct unit_source *source, struct dwarf_unit *unit,
					 struct unit_functions *functions, uint64_t address,
					 struct dwarf_function **function)
{
	const struct range *range;

	while (!(range = range_index_find(&functions->by_address, address)) &&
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
	*function = range ? &source->functions.items[range->value] : NULL;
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
	Dwarf_Attribute attribute;

	if (scope->name)
		return NULL;
	const char *mangled = dwarf_formstring(
		dwarf_attr_integrate(&scope->die, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(&scope->die, DW_AT_MIPS_linkage_name, &attribute));

	if (mangled && !dwarf->keep_mangled)
		TRY_ALLOC(scope->name = demangle(&dwarf->arena, mangled));
	else
		scope->name = mangled ? mangled : dwarf_diename(&scope->die);
	return NULL;
}

static void find_line(struct dwarf_unit *unit, uint64_t address, struct source_frame *frame)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	int number = 0;

	if (!line)
		return;
	dwarf_lineno(line, &number);
	frame->file = dwarf_linesrc(line, NULL, NULL);
	frame->line = (uint32_t)number;
}

static void find_call_site(struct dwarf_unit *unit, Dwarf_Die *call, struct source_frame *frame)
{
	uint64_t file = die_number(call, DW_AT_call_file, UINT64_MAX);
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->die, &files, &count) == 0 && file < count)
		frame->file = dwarf_filesrc(files, file, NULL, NULL);
	frame->line = (uint32_t)die_number(call, DW_AT_call_line, 0);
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
		*count = (size_t)(frame - frames) + 1;
		if ((index = scope->caller) == NO_SCOPE)
			return NULL;
		frame += *count < INLINE_DEPTH_LIMIT;
		*frame = (struct source_frame){0};
		if (with_lines)
			find_call_site(unit, &scope->die, frame);
	}
}

struct tacho_error *source_find(struct dwarf_info *dwarf, uint64_t address, bool with_lines,
				struct source_frame frames[INLINE_DEPTH_LIMIT], size_t *count)
{
	const struct range *range = range_index_find(&dwarf->units_by_address, address);
	struct dwarf_function *function;
	uint32_t scope;

	*count = 0;
	if (!range)
		return NULL;
	struct dwarf_unit *unit = &dwarf->units.items[range->value];

	if (!dwarf->source)
		TRY_ALLOC(dwarf->source = calloc(1, sizeof(*dwarf->source)));
	TRY(VEC_EXTEND_TO(&dwarf->source->units, dwarf->units.count));
	TRY(dwarf_unit_open(dwarf, unit));
	frames[0] = (struct source_frame){0};
	if (with_lines)
		TRY_LIBDW(find_line(unit, address, frames));
	*count = frames[0].file != NULL;
	TRY_LIBDW(TRY(find_function(dwarf->source, unit, &dwarf->source->units.items[range->value],
				    address, &function)));
	if (!function)
		return NULL;
	TRY_LIBDW(TRY(find_scope(dwarf->source, unit, function, address, &scope)));
	TRY_LIBDW(TRY(list_frames(dwarf, unit, scope, with_lines, frames, count)));
	return NULL;
}

void source_destroy(struct unit_source *source)
{
	if (!source)
		return;
	VEC_FOREACH(unit, &source->units)
		VEC_FREE(&unit->by_address);
	VEC_FOREACH(function, &source->functions)
		VEC_FREE(&function->calls);
	VEC_FREE(&source->units);
	VEC_FREE(&source->functions);
	VEC_FREE(&source->scopes);
	free(source);
}
