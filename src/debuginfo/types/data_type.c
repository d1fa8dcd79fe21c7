#include "debuginfo/types/data_type.h"

#include "base/text.h"

#include <inttypes.h>

enum { DIMENSION_LIMIT = 16, POINTER_BYTES = 8 };
#define TYPE_SIZE_LIMIT (UINT64_C(1) << 48)

struct type_definition {
	Dwarf_Die die;
	uint32_t earlier; /* with the same name, + 1; or 0 */
};

static bool keeps(struct type_catalog *catalog, struct tacho_error *error)
{
	catalog->failure = error_first(catalog->failure, error);
	return !error;
}

static void *allocate(struct type_catalog *catalog, size_t count, size_t size)
{
	void *memory = arena_array(&catalog->arena, count, size);

	return keeps(catalog, memory ? NULL : error_no_memory()) ? memory : NULL;
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), result) != NULL;
}

static uint64_t hash_name(const char *name)
{
	return name ? hash_bytes(name, strlen(name)) : 0;
}

/* NULL unless it is the tag of a struct or the like. */
static const char *keyword_of(int tag)
{
	return tag == DW_TAG_structure_type ? "struct "
	       : tag == DW_TAG_class_type   ? "class "
	       : tag == DW_TAG_union_type   ? "union "
					    : NULL;
}

static bool is_pointer(int tag)
{
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

static bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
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

	if (keyword_of(tag) || tag == DW_TAG_enumeration_type) {
		out_text(out, keyword_of(tag) ?: "enum ");
		out_text(out, name ? name : "{...}");
	} else if (tag == DW_TAG_subroutine_type) {
		out_text(out, "function");
	} else if (!name && depth < TYPE_DEPTH_LIMIT && follow(type, DW_AT_type, &inner)) {
		write_type(out, &inner, depth + 1);
	} else {
		out_text(out, name ? name : "void");
	}
	if (is_pointer(tag) && !name) {
		out_text(out, out->length && out->bytes[out->length - 1] == '*' ? "" : " ");
		out_char(out, tag == DW_TAG_pointer_type ? '*' : '&');
	}
	size_t dimensions = tag == DW_TAG_array_type ? read_dimensions(type, lengths) : 0;

	for (size_t i = 0; i < dimensions; i++)
		out_printf(out, "[%.0" PRIu64 "]", lengths[i]);
}

void type_write_declared(Dwarf_Die *die, struct out *out)
{
	Dwarf_Die type;

	if (follow(die, DW_AT_type, &type))
		write_type(out, &type, 0);
}

/* A DIE does not know its parent, which is the last of those that start before it. */
static void write_scopes(struct out *out, Dwarf_Die *type)
{
	Dwarf_Die scope, declaration;

	if (follow(type, DW_AT_specification, &declaration))
		type = &declaration;
	if (!dwarf_diecu(type, &scope, NULL, NULL))
		return;
	for (int depth = 0; depth < DIE_DEPTH_LIMIT; depth++) {
		Dwarf_Die last = *type;

		FOREACH_CHILD(child, &scope)
		{
			if ((uintptr_t)child->addr > (uintptr_t)type->addr)
				break;
			last = *child;
		}
		if (last.addr == type->addr)
			return;
		scope = last;
		if (dwarf_diename(&scope) &&
		    (dwarf_tag(&scope) == DW_TAG_namespace || keyword_of(dwarf_tag(&scope))))
			out_printf(out, "%s::", dwarf_diename(&scope));
	}
}

static bool is_in_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

const char *type_name(struct type_catalog *catalog, struct data_type *type)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	const char *name = dwarf_diename(&type->named);

	if (type->name)
		return type->name;
	if (type->kind == TYPE_RECORD && name) {
		out_text(&text, keyword_of(dwarf_tag(&type->named)) ?: "");
		if (!is_in_c(&type->named))
			write_scopes(&text, &type->named);
		out_text(&text, name);
	} else {
		write_type(&text, &type->named, 0);
	}
	type->name = arena_string(&catalog->arena, out_string(&text));
	return keeps(catalog, type->name ? out_flush(&text) : error_no_memory()) ? type->name : "";
}

static struct data_type *read_type(struct type_catalog *catalog, Dwarf_Die *owner, int depth);
static struct data_type *defined(struct type_catalog *catalog, struct data_type *type, int depth);

static void read_array(struct type_catalog *catalog, struct data_type *array, int depth)
{
	uint64_t lengths[DIMENSION_LIMIT] = {0};
	size_t count = read_dimensions(&array->die, lengths);
	struct data_type *element = defined(catalog, read_type(catalog, &array->die, depth), depth);

	for (size_t i = MAX(count, 1); i-- && element && element->size;) {
		struct data_type *level = i ? allocate(catalog, 1, sizeof(*level)) : array;

		if (!level || lengths[i] > TYPE_SIZE_LIMIT / element->size)
			return;
		*level = (struct data_type){.kind = TYPE_ARRAY,
					    .size = lengths[i] * element->size,
					    .signature =
						    hash_mix(element->signature, lengths[i] + 1),
					    .is_open = lengths[i] <= 1,
					    .element = element,
					    .length = lengths[i],
					    .die = array->die,
					    .named = array->named};
		element = level;
	}
}

static bool is_member(Dwarf_Die *die)
{
	return (dwarf_tag(die) == DW_TAG_member || dwarf_tag(die) == DW_TAG_inheritance) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

/* False for one without a fixed place, such as a virtual base class. */
static bool place_member(Dwarf_Die *die, struct data_member *member)
{
	uint64_t bits = die_number(die, DW_AT_bit_size, 0), first_bit;

	member->offset = dwarf_hasattr(die, DW_AT_data_member_location)
				 ? die_number(die, DW_AT_data_member_location, UINT64_MAX)
				 : 0;
	member->size = member->type->size;
	if (bits) {
		/* Before DWARF 4, and in clang, bits count from the top of a larger unit. */
		first_bit = dwarf_hasattr(die, DW_AT_bit_offset)
				    ? (member->offset +
				       die_number(die, DW_AT_byte_size, member->size)) *
						      8 -
					      die_number(die, DW_AT_bit_offset, 0) - bits
				    : die_number(die, DW_AT_data_bit_offset, member->offset * 8);
		member->bits = (uint32_t)bits;
		member->offset = first_bit / 8;
		member->size = (first_bit % 8 + member->bits + 7) / 8;
	}
	return member->offset < TYPE_SIZE_LIMIT;
}

static int compare_members(const void *left, const void *right)
{
	const struct data_member *a = left, *b = right;

	return a->offset != b->offset ? COMPARE(a->offset, b->offset)
				      : COMPARE((uintptr_t)a->die.addr, (uintptr_t)b->die.addr);
}

static void read_members(struct type_catalog *catalog, struct data_type *record, int depth)
{
	size_t room = 0, count = 0;

	FOREACH_CHILD(die, &record->die)
	room += is_member(die);
	if (!room || !(record->members = allocate(catalog, room, sizeof(*record->members))))
		return;
	FOREACH_CHILD(die, &record->die)
	{
		struct data_member member = {.die = *die};

		if (is_member(die))
			member.type = defined(catalog, read_type(catalog, die, depth), depth);
		/* A class with no members takes no room, whatever its size says. */
		if (!member.type || !place_member(die, &member) ||
		    (member.type->kind == TYPE_RECORD && !member.type->member_count &&
		     member.size <= 1))
			continue;
		member.name = dwarf_diename(die);
		record->signature = hash_mix(hash_mix(record->signature, hash_name(member.name)),
					     hash_mix(member.type->signature, member.offset));
		record->members[count++] = member;
	}
	qsort(record->members, count, sizeof(*record->members), compare_members);
	record->member_count = count;
	record->is_open = count && record->members[count - 1].type->is_open;
}

/* Tells pointers apart by the name that they lead to, since the type may refer to itself. */
static uint64_t hash_target(Dwarf_Die type)
{
	uint64_t hash = 0;

	for (int depth = 0; depth < TYPE_DEPTH_LIMIT && follow(&type, DW_AT_type, &type); depth++)
		if (is_pointer(dwarf_tag(&type)))
			hash = hash_mix(hash, 1);
		else if (dwarf_diename(&type))
			hash = hash_name(dwarf_diename(&type));
	return hash;
}

static void describe(struct type_catalog *catalog, struct data_type *type, int depth)
{
	int tag = dwarf_tag(&type->die);

	type->size = die_number(&type->die, DW_AT_byte_size, is_pointer(tag) ? POINTER_BYTES : 0);
	type->size = type->size < TYPE_SIZE_LIMIT ? type->size : 0;
	type->signature = hash_mix(
		hash_name(dwarf_diename(&type->die) ?: dwarf_diename(&type->named)), type->size);
	if (is_pointer(tag)) {
		type->kind = TYPE_POINTER;
		type->signature = hash_mix(hash_target(type->die), tag);
	} else if (tag == DW_TAG_array_type) {
		read_array(catalog, type, depth);
	} else if (keyword_of(tag)) {
		type->kind = TYPE_RECORD;
		type->is_declared = dwarf_hasattr(&type->die, DW_AT_declaration);
		read_members(catalog, type, depth);
	}
}

/* A record goes by its own name, or else by the nearest typedef, and a scalar by the first. */
static bool peel(Dwarf_Die *type, Dwarf_Die *named)
{
	Dwarf_Die first = {0}, last = {0};

	for (int depth = 0; is_alias(dwarf_tag(type)); depth++) {
		if (dwarf_tag(type) == DW_TAG_typedef)
			last = *type;
		first = first.addr ? first : last;
		if (depth == TYPE_DEPTH_LIMIT || !follow(type, DW_AT_type, type))
			return false;
	}
	if (dwarf_hasattr(type, DW_AT_signature) && !follow(type, DW_AT_signature, type))
		return false;
	if (keyword_of(dwarf_tag(type)))
		*named = last.addr && !dwarf_diename(type) ? last : *type;
	else
		*named = first.addr ? first : *type;
	return dwarf_tag(type) != DW_TAG_subroutine_type;
}

/* A type that holds itself is NULL inside itself, so that no walk of members goes round. */
static struct data_type *intern_type(struct type_catalog *catalog, Dwarf_Die die, Dwarf_Die named,
				     int depth)
{
	const uint32_t *known = map_find(&catalog->by_die, (uintptr_t)named.addr);
	size_t index = catalog->types.count;

	if (known)
		return catalog->types.items[*known];
	struct data_type *type =
		depth < TYPE_DEPTH_LIMIT ? allocate(catalog, 1, sizeof(*type)) : NULL;

	if (!type || !keeps(catalog, VEC_PUSH(&catalog->types, NULL)) ||
	    !keeps(catalog, map_put(&catalog->by_die, (uintptr_t)named.addr, (uint32_t)index)))
		return NULL;
	*type = (struct data_type){.die = die, .named = named};
	describe(catalog, type, depth + 1);
	return catalog->types.items[index] = type;
}

static struct data_type *read_type(struct type_catalog *catalog, Dwarf_Die *owner, int depth)
{
	Dwarf_Die die, named;

	return follow(owner, DW_AT_type, &die) && peel(&die, &named)
		       ? intern_type(catalog, die, named, depth)
		       : NULL;
}

static struct tacho_error *index_definitions(struct type_catalog *catalog, Dwarf_Die *parent,
					     int depth)
{
	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);

		if (keyword_of(tag) && !dwarf_hasattr(die, DW_AT_declaration) &&
		    dwarf_diename(die)) {
			uint64_t hash = hash_name(dwarf_diename(die));
			const uint32_t *latest = map_find(&catalog->latest_definition, hash);

			TRY(VEC_PUSH(&catalog->definitions,
				     (struct type_definition){.die = *die,
							      .earlier = latest ? *latest : 0}));
			TRY(map_put(&catalog->latest_definition, hash,
				    (uint32_t)catalog->definitions.count));
		} else if (tag == DW_TAG_namespace && depth < DIE_DEPTH_LIMIT) {
			TRY(index_definitions(catalog, die, depth + 1));
		}
	}
	return NULL;
}

/*
 * Compilers define a C++ class in only some of the units that use it. In C, a unit that only
 * declares a struct does not reach its members.
 */
static struct data_type *defined(struct type_catalog *catalog, struct data_type *type, int depth)
{
	if (!type || !type->is_declared)
		return type;
	if (type->target_sought || is_in_c(&type->die))
		return type->target;
	type->target_sought = true;
	VEC_FOREACH(unit, &catalog->dwarf->units)
		if (!catalog->has_definitions &&
		    keeps(catalog, dwarf_unit_open(catalog->dwarf, unit)))
			keeps(catalog, index_definitions(catalog, &unit->contents, 0));
	catalog->has_definitions = true;
	const uint32_t *latest =
		map_find(&catalog->latest_definition, hash_name(dwarf_diename(&type->die)));

	/* One name has one definition, so the first with the same scopes will do. */
	for (uint32_t next = latest ? *latest : 0; next && !type->target;) {
		struct type_definition found = catalog->definitions.items[next - 1];
		struct data_type *other = intern_type(catalog, found.die, found.die, depth);

		if (other && text_equal(strchrnul(type_name(catalog, other), ' '),
					strchrnul(type_name(catalog, type), ' ')))
			type->target = other;
		next = found.earlier;
	}
	return type->target;
}

struct data_type *type_of_die(struct type_catalog *catalog, Dwarf_Die *die)
{
	return defined(catalog, read_type(catalog, die, 0), 0);
}

struct data_type *type_target(struct type_catalog *catalog, struct data_type *pointer)
{
	if (!pointer->target_sought) {
		struct data_type *target = type_of_die(catalog, &pointer->die);

		pointer->target = target && target->size ? target : NULL;
		pointer->target_sought = true;
	}
	return pointer->target;
}

struct tacho_error *dwarf_types(struct dwarf_info *dwarf, struct type_catalog **catalog)
{
	if (!dwarf->types)
		TRY_ALLOC(dwarf->types = calloc(1, sizeof(*dwarf->types)));
	dwarf->types->dwarf = dwarf;
	*catalog = dwarf->types;
	return NULL;
}

void type_catalog_destroy(struct type_catalog *catalog)
{
	if (!catalog)
		return;
	tacho_error_free(catalog->failure);
	arena_free(&catalog->arena);
	map_free(&catalog->by_die);
	map_free(&catalog->latest_definition);
	VEC_FREE(&catalog->types);
	VEC_FREE(&catalog->definitions);
	free(catalog);
}
