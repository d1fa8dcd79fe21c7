#include "debuginfo/variable.h"

#include "base/out.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/split_dwarf.h"

#include <inttypes.h>

enum { TYPE_DEPTH_LIMIT = 64, DIMENSION_LIMIT = 16 };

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

static size_t read_dimensions(Dwarf_Die *array, uint64_t lengths[DIMENSION_LIMIT])
{
	size_t count = 0;

	FOREACH_CHILD(die, array)
	if (dwarf_tag(die) == DW_TAG_subrange_type && count < DIMENSION_LIMIT)
		lengths[count++] = die_number(die, DW_AT_count,
					      die_number(die, DW_AT_upper_bound, UINT64_MAX) + 1);
	return count;
}

static void write_type(struct out *out, Dwarf_Die *type, int depth)
{
	uint64_t lengths[DIMENSION_LIMIT];
	const char *name = dwarf_diename(type);
	int tag = dwarf_tag(type);
	Dwarf_Die inner;

	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	    tag == DW_TAG_enumeration_type) {
		out_text(out, tag == DW_TAG_structure_type ? "struct "
			      : tag == DW_TAG_union_type   ? "union "
							   : "enum ");
		out_text(out, name ? name : "{...}");
	} else if (!name && depth < TYPE_DEPTH_LIMIT && type_of(type, &inner)) {
		write_type(out, &inner, depth + 1);
	} else {
		out_text(out, name ? name : "void");
	}
	if (tag == DW_TAG_pointer_type && !name)
		out_text(out, " *");
	size_t dimensions = tag == DW_TAG_array_type ? read_dimensions(type, lengths) : 0;

	for (size_t i = 0; i < dimensions; i++)
		out_printf(out, "[%" PRIu64 "]", lengths[i]);
}

/* Each narrows the type and the offset to the part that holds that offset. */
static bool enter_element(struct out *path, Dwarf_Die *type, uint64_t *offset)
{
	uint64_t lengths[DIMENSION_LIMIT], stride = size_of(type);
	size_t dimensions = read_dimensions(type, lengths);

	for (size_t i = 0; i < dimensions; i++) {
		if (!lengths[i] || !(stride /= lengths[i]))
			return false;
		out_printf(path, "[%" PRIu64 "]", *offset / stride);
		*offset %= stride;
	}
	return type_of(type, type);
}

static bool enter_member(struct out *path, Dwarf_Die *type, uint64_t *offset)
{
	FOREACH_CHILD(member, type)
	{
		uint64_t first_bit = die_number(member, DW_AT_data_bit_offset, UINT64_MAX);
		bool is_bit_field = first_bit != UINT64_MAX;
		uint64_t start = is_bit_field ? first_bit / 8
					      : die_number(member, DW_AT_data_member_location, 0);
		int tag = dwarf_tag(member);
		Dwarf_Die inner;

		/* A base class with no members takes no room, whatever its size says. */
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(member, DW_AT_declaration) || !type_of(member, &inner) ||
		    (tag == DW_TAG_inheritance && size_of(&inner) <= 1))
			continue;
		uint64_t size =
			is_bit_field
				? (first_bit % 8 + die_number(member, DW_AT_bit_size, 0) + 7) / 8
				: size_of(&inner);

		if (*offset - start >= size)
			continue;
		if (dwarf_diename(member))
			out_printf(path, ".%s", dwarf_diename(member));
		*offset -= start;
		*type = inner;
		return true;
	}
	return false;
}

/* Returns the size of the innermost field, or 0 in padding. */
static uint64_t write_field(struct out *path, Dwarf_Die type, uint64_t offset)
{
	for (int depth = 0; depth < TYPE_DEPTH_LIMIT && dwarf_peel_type(&type, &type) == 0;
	     depth++) {
		int tag = dwarf_tag(&type);

		if (tag != DW_TAG_array_type && tag != DW_TAG_structure_type &&
		    tag != DW_TAG_class_type && tag != DW_TAG_union_type)
			return size_of(&type);
		if (!(tag == DW_TAG_array_type ? enter_element : enter_member)(path, &type,
									       &offset))
			break;
	}
	return 0;
}

static struct tacho_error *keep_text(struct dwarf_info *dwarf, struct out *text, const char **kept)
{
	const char *string = out_string(text);

	TRY(out_flush(text));
	TRY_ALLOC(*kept = arena_string(&dwarf->arena, string));
	text->length = 0;
	return NULL;
}

struct tacho_error *variable_find(struct dwarf_info *dwarf, uint64_t address,
				  struct variable_part *part)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	Dwarf_Die type;

	TRY(need_variables(dwarf));
	const struct range *range = range_index_find(&dwarf->variables->by_address, address);
	Dwarf_Die *variable = range ? &dwarf->variables->dies.items[range->value] : NULL;

	if (!variable || !type_of(variable, &type))
		return NULL;
	part->offset = address - range->start;
	write_type(&text, &type, 0);
	TRY(keep_text(dwarf, &text, &part->type));
	part->size = write_field(&text, type, part->offset);
	TRY(keep_text(dwarf, &text, &part->field));
	part->variable = dwarf_diename(variable);
	return NULL;
}

void variables_destroy(struct variables *variables)
{
	if (!variables)
		return;
	VEC_FREE(&variables->dies);
	VEC_FREE(&variables->by_address);
	free(variables);
}
