#include "debuginfo/variable.h"

#include "base/out.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/split_dwarf.h"
#include "debuginfo/types/field.h"

struct variables {
	VEC(Dwarf_Die) dies;
	range_index by_address;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

/* 0 unless the variable has one fixed address. */
static uint64_t address_of(const struct dwarf_unit *unit, Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address = 0;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
		return 0;
	if (ops->atom == DW_OP_addr)
		return ops->number;
	if (ops->atom != DW_OP_addrx && ops->atom != DW_OP_GNU_addr_index)
		return 0;
	if (unit->split)
		return split_unit_address(unit->split, ops->number);
	if (dwarf_getlocation_attr(&location, ops, &indexed) == 0)
		dwarf_formaddr(&indexed, &address);
	return address;
}

static struct tacho_error *index_variables(struct variables *variables,
					   const struct dwarf_unit *unit, Dwarf_Die *parent,
					   int depth)
{
	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);
		uint64_t address = tag == DW_TAG_variable ? address_of(unit, die) : 0;
		Dwarf_Die type;

		if (address && type_of(die, &type)) {
			TRY(VEC_PUSH(&variables->dies, *die));
			TRY(range_index_add(&variables->by_address, address,
					    address + size_of(&type), variables->dies.count - 1));
		}
		if (depth < DIE_DEPTH_LIMIT &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
		     tag == DW_TAG_lexical_block))
			TRY(index_variables(variables, unit, die, depth + 1));
	}
	return NULL;
}

static struct tacho_error *need_variables(struct dwarf_info *dwarf)
{
	if (dwarf->variables)
		return NULL;
	TRY_ALLOC(dwarf->variables = calloc(1, sizeof(*dwarf->variables)));
	VEC_FOREACH(unit, &dwarf->units) {
		TRY(dwarf_unit_open(dwarf, unit));
		TRY_LIBDW(TRY(index_variables(dwarf->variables, unit, &unit->contents, 0)));
	}
	range_index_finish(&dwarf->variables->by_address);
	return NULL;
}

static struct tacho_error *keep_text(struct dwarf_info *dwarf, struct out *text, const char **kept)
{
	const char *string = out_string(text);

	TRY(out_flush(text));
	TRY_ALLOC(*kept = arena_string(&dwarf->arena, string));
	text->length = 0;
	return NULL;
}

static Dwarf_Die *variable_at(struct type_catalog *catalog, uint64_t address, uint64_t *offset)
{
	catalog->failure = error_first(catalog->failure, need_variables(catalog->dwarf));
	const struct variables *variables = catalog->dwarf->variables;
	const struct range *range =
		catalog->failure ? NULL : range_index_find(&variables->by_address, address);

	if (!range)
		return NULL;
	*offset = address - range->start;
	return &variables->dies.items[range->value];
}

struct data_type *variable_type_at(struct type_catalog *catalog, uint64_t address, uint64_t *offset)
{
	Dwarf_Die *variable = variable_at(catalog, address, offset);

	return variable ? type_of_die(catalog, variable) : NULL;
}

struct tacho_error *variable_find(struct dwarf_info *dwarf, uint64_t address,
				  struct variable_part *part)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	struct type_catalog *catalog;
	struct type_field field = {0};

	TRY(dwarf_types(dwarf, &catalog));
	Dwarf_Die *variable = variable_at(catalog, address, &field.offset);

	if (!variable || !(field.type = type_of_die(catalog, variable)))
		return TAKE(catalog->failure);
	part->offset = field.offset;
	type_write_declared(variable, &text);
	TRY(keep_text(dwarf, &text, &part->type));
	part->size = field_write(&field, 0, &text).size;
	TRY(keep_text(dwarf, &text, &part->field));
	part->variable = dwarf_diename(variable);
	return TAKE(catalog->failure);
}

void variables_destroy(struct variables *variables)
{
	if (!variables)
		return;
	VEC_FREE(&variables->dies);
	VEC_FREE(&variables->by_address);
	free(variables);
}
