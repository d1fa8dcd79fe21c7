/*
 * Location lists are read here, since libdw would unpack them for every use of a file's DWARF, and
 * keeps each expression that it has parsed in a tree.
 */
#include "debuginfo/types/location.h"

#include "debuginfo/types/field.h"

enum { LOCATION_LIMIT = 1 << 21 };

struct location_walk {
	struct type_catalog *catalog;
	const struct dwarf_unit *unit;
	struct function_locations *found;
	struct bytes entries, lists, addresses;
	uint64_t base_address;
	Dwarf_Half version;
	uint8_t offset_size, frame_base;
};

static struct tacho_error *add_location(const struct location_walk *walk,
					struct variable_location location)
{
	if (!location.type || location.base == NO_REGISTER ||
	    walk->found->variables.count == LOCATION_LIMIT)
		return NULL;
	/* Programs reach anything through a pointer to bytes. */
	location.is_weak |= location.type->size == 1;
	return VEC_PUSH(&walk->found->variables, location);
}

static uint8_t register_numbered(uint64_t number)
{
	return (uint8_t)MIN(number, NO_REGISTER);
}

/* One piece of an expression: a register, or the memory or the value at a distance from one. */
struct location_piece {
	uint8_t base;
	int64_t distance;
	bool is_value;
	uint64_t size; /* 0: the whole variable */
};

/* False for the other forms, whose end is not sought. */
static bool scan_piece(const struct location_walk *walk, struct byte_scanner *expression,
		       struct location_piece *piece)
{
	uint64_t operation = scan_fixed(expression, 1);

	*piece = (struct location_piece){.base = NO_REGISTER, .is_value = true};
	if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
		piece->base = (uint8_t)(operation - DW_OP_reg0);
	} else if (operation == DW_OP_regx) {
		piece->base = register_numbered(scan_uleb(expression));
	} else if (operation == DW_OP_fbreg ||
		   (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)) {
		piece->base = operation == DW_OP_fbreg ? walk->frame_base
						       : (uint8_t)(operation - DW_OP_breg0);
		piece->distance = (int32_t)scan_leb(expression, true);
		piece->is_value =
			number_at(expression->bytes, expression->at, 1) == DW_OP_stack_value;
		expression->at += piece->is_value;
	} else if (operation == DW_OP_piece) {
		expression->at--;
	} else {
		return false;
	}
	if (expression->at < expression->bytes.size) {
		if (scan_fixed(expression, 1) != DW_OP_piece)
			return false;
		piece->size = scan_uleb(expression);
	}
	return !expression->failed;
}

/* `variable` has the range, the variable's type and the weakness. */
static struct tacho_error *add_expression(const struct location_walk *walk, struct bytes bytes,
					  struct variable_location variable)
{
	struct byte_scanner expression = {.bytes = bytes};
	struct location_piece piece;

	for (uint64_t part = 0; scan_piece(walk, &expression, &piece); part += piece.size) {
		struct variable_location location = variable;

		location.base = piece.base;
		location.offset = -piece.distance;
		if (piece.is_value) {
			if (piece.base == FRAME_BASE || part >= variable.type->size)
				continue;
			location.type = pointer_target_at(walk->catalog, variable.type, part);
			TRY(add_location(walk, location));
		} else if (!piece.size) {
			/* An argument that is passed by reference. */
			location.is_weak = true;
			if (variable.type->kind == TYPE_RECORD && !piece.distance &&
			    piece.base != FRAME_BASE)
				TRY(add_location(walk, location));
			location.is_home = true;
			location.offset = piece.distance;
			TRY(add_location(walk, location));
		}
	}
	return NULL;
}

static struct bytes scan_bytes(struct byte_scanner *scanner, uint64_t size)
{
	struct bytes bytes = bytes_part(scanner->bytes, scanner->at, size);

	scanner->failed |= bytes.size != size;
	scanner->at += bytes.size;
	return bytes;
}

static struct tacho_error *add_old_list(const struct location_walk *walk, struct byte_scanner *list,
					struct variable_location variable)
{
	for (uint64_t base = walk->base_address;;) {
		uint64_t start = scan_fixed(list, POINTER_SIZE),
			 end = scan_fixed(list, POINTER_SIZE);

		if (list->failed || (!start && !end))
			return NULL;
		if (start == UINT64_MAX) {
			base = end;
			continue;
		}
		variable.start = base + start;
		variable.end = base + end;
		TRY(add_expression(walk, scan_bytes(list, scan_fixed(list, 2)), variable));
	}
}

static uint64_t scan_address(const struct location_walk *walk, struct byte_scanner *list,
			     bool is_indexed)
{
	return is_indexed ? number_at(walk->addresses, scan_uleb(list) * POINTER_SIZE, POINTER_SIZE)
			  : scan_fixed(list, POINTER_SIZE);
}

static struct tacho_error *add_list(const struct location_walk *walk, struct byte_scanner *list,
				    struct variable_location variable)
{
	for (uint64_t base = walk->base_address; !list->failed;) {
		uint64_t kind = scan_fixed(list, 1);

		switch (kind) {
		case DW_LLE_base_addressx:
		case DW_LLE_base_address:
			base = scan_address(walk, list, kind == DW_LLE_base_addressx);
			continue;
		case DW_LLE_startx_endx:
		case DW_LLE_start_end:
			variable.start = scan_address(walk, list, kind == DW_LLE_startx_endx);
			variable.end = scan_address(walk, list, kind == DW_LLE_startx_endx);
			break;
		case DW_LLE_startx_length:
		case DW_LLE_start_length:
			variable.start = scan_address(walk, list, kind == DW_LLE_startx_length);
			variable.end = variable.start + scan_uleb(list);
			break;
		case DW_LLE_offset_pair:
			variable.start = base + scan_uleb(list);
			variable.end = base + scan_uleb(list);
			break;
		default:
			return NULL;
		}
		TRY(add_expression(walk, scan_bytes(list, scan_uleb(list)), variable));
	}
	return NULL;
}

/* libdw would check such an attribute against a section that it has not been given. */
static uint64_t list_offset(const struct location_walk *walk, const Dwarf_Attribute *attribute)
{
	struct byte_scanner value = {.bytes = walk->entries,
				     .at = (uintptr_t)attribute->valp -
					   (uintptr_t)walk->entries.start};
	uint64_t offset = attribute->form == DW_FORM_loclistx
				  ? scan_uleb(&value)
				  : scan_fixed(&value, walk->offset_size);

	return value.failed ? UINT64_MAX : offset;
}

static struct tacho_error *add_variable(const struct location_walk *walk, Dwarf_Die *die,
					const range_index *scope, bool is_outermost)
{
	Dwarf_Attribute attribute, table;
	Dwarf_Die unit = walk->unit->die;
	Dwarf_Block block;

	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return NULL;
	struct variable_location variable = {.type = type_of_die(walk->catalog, die)};

	if (!variable.type)
		return NULL;
	if (dwarf_formblock(&attribute, &block) == 0) {
		/* A register that is named for a whole scope may get its value only later. */
		variable.is_weak = !is_outermost || dwarf_tag(die) != DW_TAG_formal_parameter;
		VEC_FOREACH(range, scope) {
			variable.start = range->start;
			variable.end = range->end;
			TRY(add_expression(
				walk, (struct bytes){.start = block.data, .size = block.length},
				variable));
		}
		return NULL;
	}
	struct byte_scanner list = {.bytes = walk->lists, .at = list_offset(walk, &attribute)};

	if (attribute.form == DW_FORM_loclistx) {
		if (list.at == UINT64_MAX || !dwarf_attr(&unit, DW_AT_loclists_base, &table))
			return NULL;
		uint64_t start = list_offset(walk, &table);

		list.at = start + number_at(walk->lists, start + list.at * walk->offset_size,
					    walk->offset_size);
	}
	return (walk->version < 5 ? add_old_list : add_list)(walk, &list, variable);
}

static struct tacho_error *add_call(const struct location_walk *walk, Dwarf_Die *die)
{
	bool is_old = dwarf_tag(die) == DW_TAG_GNU_call_site;
	Dwarf_Attribute attribute;
	struct call_site call;

	if (dwarf_formaddr(
		    dwarf_attr(die, is_old ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
		    &call.return_address) != 0 ||
	    !dwarf_formref_die(
		    dwarf_attr(die, is_old ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
		    &call.callee))
		return NULL;
	return VEC_PUSH(&walk->found->calls, call);
}

static struct tacho_error *add_scope(const struct location_walk *walk, Dwarf_Die *scope,
				     const range_index *outer, int depth)
{
	AUTO_VEC range_index own = {0};

	TRY(dwarf_unit_ranges(walk->unit, scope, 0, &own));
	bool has_code = dwarf_hasattr(scope, DW_AT_low_pc) || dwarf_hasattr(scope, DW_AT_ranges);
	const range_index *ranges = has_code || !outer ? &own : outer;

	FOREACH_CHILD(die, scope)
	{
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			TRY(add_variable(walk, die, ranges, !outer));
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			TRY(add_call(walk, die));
		else if (depth < DIE_DEPTH_LIMIT &&
			 (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
			  tag == DW_TAG_try_block || tag == DW_TAG_catch_block ||
			  tag == DW_TAG_GNU_formal_parameter_pack))
			TRY(add_scope(walk, die, ranges, depth + 1));
	}
	return NULL;
}

static uint8_t frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	if (dwarf_formblock(dwarf_attr(function, DW_AT_frame_base, &attribute), &block) != 0 ||
	    block.length != 1)
		return NO_REGISTER;
	return *block.data == DW_OP_call_frame_cfa
		       ? FRAME_BASE
		       : register_numbered((uint64_t)*block.data - DW_OP_reg0);
}

/* libdw has unpacked it, in either form. */
static struct bytes section_bytes(const struct elf_file *file, const char *name, const char *packed)
{
	struct bytes bytes = elf_file_section_bytes(file, name);

	return bytes.size ? bytes : elf_file_section_bytes(file, packed);
}

struct tacho_error *function_locations_read(struct type_catalog *catalog,
					    const struct dwarf_unit *unit, Dwarf_Die *function,
					    struct function_locations *locations)
{
	struct dwarf_info *dwarf = catalog->dwarf;
	Dwarf_Die die = unit->die;
	struct location_walk walk = {
		.catalog = catalog,
		.unit = unit,
		.found = locations,
		.entries = section_bytes(dwarf->file, ".debug_info", ".zdebug_info"),
		.addresses = bytes_after(section_bytes(dwarf->file, ".debug_addr", ".zdebug_addr"),
					 die_number(&die, DW_AT_addr_base, UINT64_MAX)),
		.frame_base = frame_base_of(function)};

	if (dwarf_cu_info(die.cu, &walk.version, NULL, NULL, NULL, NULL, NULL, &walk.offset_size))
		return NULL;
	dwarf_lowpc(&die, &walk.base_address);
	TRY(dwarf_location_lists(dwarf, walk.version, &walk.lists));
	return add_scope(&walk, function, NULL, 0);
}

void function_locations_free(struct function_locations *locations)
{
	VEC_FREE(&locations->variables);
	VEC_FREE(&locations->calls);
}
