#include "probe/values.h"

#include "base/nearest.h"
#include "base/text.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { WORD = 8, NESTING_LIMIT = 64 };

/* Part of a variable, or of what a pointer that was reached from it points to. */
struct value_path {
	struct probe_scopes *scopes;
	Dwarf_Die variable, declaration, type;
	const char *pointer; /* NULL: still within the variable */
	bool is_lost;        /* a pointer on the way cannot be read */
	uint64_t offset;
	unsigned dimension; /* how many of the array's have been indexed */
	unsigned bits, first_bit;
};

static bool is_pointer(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) == 0 ? size : is_pointer(type) ? WORD : 0;
}

static enum value_kind kind_of(Dwarf_Die *type)
{
	uint64_t size = size_of(type);
	Dwarf_Die inner;

	if (is_pointer(type))
		return VALUE_POINTER;
	if (!size || size > WORD || size & (size - 1))
		return VALUE_OTHER;
	if (dwarf_tag(type) == DW_TAG_enumeration_type)
		return die_bare_type(type, &inner) && dwarf_tag(&inner) == DW_TAG_base_type
			       ? kind_of(&inner)
			       : VALUE_SIGNED;
	switch (dwarf_tag(type) == DW_TAG_base_type ? die_number(type, DW_AT_encoding, 0) : 0) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return VALUE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return VALUE_UNSIGNED;
	case DW_ATE_boolean:
		return VALUE_BOOL;
	case DW_ATE_float:
		return VALUE_FLOAT;
	default:
		return VALUE_OTHER;
	}
}

static bool is_named(Dwarf_Die *die, const char *name)
{
	return dwarf_diename(die) && text_equal(dwarf_diename(die), name);
}

static bool holds_characters(Dwarf_Die *type)
{
	Dwarf_Die inner;

	return (dwarf_tag(type) == DW_TAG_pointer_type || dwarf_tag(type) == DW_TAG_array_type) &&
	       die_bare_type(type, &inner) && is_named(&inner, "char");
}

static struct tacho_error *fetch_at(struct value_path *path, uint64_t further, const char **fetch,
				    bool *in_memory)
{
	struct arena *arena = &path->scopes->program->arena;
	struct fetch_place place = {.base = path->pointer,
				    .in_memory = true,
				    .offset = (int64_t)(path->offset + further)};

	if (!path->pointer && !path->is_lost)
		TRY(scopes_locate(path->scopes, &path->variable, path->offset + further, &place));
	*fetch = fetch_place_text(arena, place);
	*in_memory = place.in_memory;
	TRY_ALLOC(!arena->has_failed);
	return NULL;
}

static const char *pointee(struct arena *arena, const char *fetch)
{
	return fetch && *fetch != '\\' ? arena_format(arena, "+0(%s)", fetch) : NULL;
}

static struct tacho_error *finish(struct value_path *path, const char *name,
				  struct probe_value *value)
{
	struct arena *arena = &path->scopes->program->arena;
	bool in_memory;

	*value = (struct probe_value){.name = name,
				      .kind = kind_of(&path->type),
				      .size = (unsigned)size_of(&path->type),
				      .bits = path->bits,
				      .first_bit = path->first_bit,
				      .declaration = path->declaration,
				      .type = path->type};
	TRY(fetch_at(path, 0, &value->fetch, &in_memory));
	if (holds_characters(&path->type))
		value->text_fetch = value->kind == VALUE_POINTER ? pointee(arena, value->fetch)
				    : in_memory                  ? value->fetch
								 : NULL;
	/* Go's and Rust's strings are a pointer and a length. */
	if (dwarf_tag(&path->type) == DW_TAG_structure_type &&
	    (is_named(&path->type, "&str") || (is_named(&path->type, "string") &&
					       dwarf_srclang(&path->scopes->unit) == DW_LANG_Go))) {
		value->text_fetch = pointee(arena, value->fetch);
		TRY(fetch_at(path, WORD, &value->fetch, &in_memory));
		value->fetch = value->text_fetch ? value->fetch : NULL;
		value->text_fetch = value->fetch ? value->text_fetch : NULL;
		value->fetch_is_length = true;
	}
	TRY_ALLOC(!arena->has_failed);
	return NULL;
}

static bool begin(struct probe_scopes *scopes, Dwarf_Die *variable, struct value_path *path)
{
	*path = (struct value_path){
		.scopes = scopes, .variable = *variable, .declaration = *variable};
	return dwarf_diename(variable) && die_bare_type(variable, &path->type);
}

struct tacho_error *values_list(struct probe_scopes *scopes, bool with_locals,
				probe_value_vec *values)
{
	for (size_t i = scopes->count ? scopes_innermost_call(scopes) : 0; i < scopes->count; i++) {
		FOREACH_CHILD(die, &scopes->dies[i])
		{
			bool is_parameter =
				dwarf_tag(die) == DW_TAG_formal_parameter && !die_is_result(die);
			struct probe_value value;
			struct value_path path;

			if ((!is_parameter &&
			     !(with_locals && dwarf_tag(die) == DW_TAG_variable)) ||
			    !begin(scopes, die, &path))
				continue;
			TRY(finish(&path, dwarf_diename(die), &value));
			TRY(VEC_PUSH(values, value));
		}
	}
	return NULL;
}

static bool find_in(Dwarf_Die *scope, struct nearest *name, Dwarf_Die *variable)
{
	FOREACH_CHILD(die, scope)
	{
		int tag = dwarf_tag(die);

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    dwarf_hasattr(die, DW_AT_declaration) || !dwarf_diename(die))
			continue;
		if (is_named(die, name->wanted)) {
			*variable = *die;
			return true;
		}
		nearest_offer(name, dwarf_diename(die));
	}
	return false;
}

static struct tacho_error *find_variable(struct probe_scopes *scopes, const char *name,
					 Dwarf_Die *variable)
{
	struct nearest nearest = {.wanted = name};
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	if (!scopes->count)
		return error_new("the debug information does not cover this function");
	for (size_t i = scopes->count; i-- > scopes_innermost_call(scopes);)
		if (find_in(&scopes->dies[i], &nearest, variable))
			return NULL;
	if (find_in(&scopes->unit, &nearest, variable))
		return NULL;
	while (dwarf_get_units(scopes->program->dwarf, next, &next, NULL, NULL, &unit, NULL) == 0)
		if (find_in(&unit, &nearest, variable) &&
		    dwarf_hasattr_integrate(variable, DW_AT_external))
			return NULL;
	return nearest_hint(&nearest, error_new("there is no variable '%s' here", name),
			    "'tacho probe -V' lists the variables");
}

static struct tacho_error *follow_pointer(struct value_path *path)
{
	const char *fetch;
	bool in_memory;

	TRY(fetch_at(path, 0, &fetch, &in_memory));
	path->pointer = fetch;
	path->is_lost = !fetch;
	path->offset = 0;
	return die_bare_type(&path->type, &path->type) ? NULL : error_new("it points to void");
}

/* Bit-fields are given as a part of an aligned word of their type. */
static void take_member(struct value_path *path, Dwarf_Die *member, uint64_t offset)
{
	uint64_t size = size_of(&path->type) ?: 1;
	uint64_t bit = die_number(member, DW_AT_data_bit_offset, 0);

	path->declaration = *member;
	path->bits = (unsigned)die_number(member, DW_AT_bit_size, 0);
	path->offset += offset + bit / 8 / size * size;
	path->first_bit = (unsigned)(bit % (8 * size));
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		path->first_bit =
			(unsigned)(8 * size - die_number(member, DW_AT_bit_offset, 0) - path->bits);
}

static bool find_member(struct value_path *path, Dwarf_Die *record, struct nearest *name,
			uint64_t start, int depth)
{
	FOREACH_CHILD(member, record)
	{
		uint64_t offset = start + die_number(member, DW_AT_data_member_location, 0);
		int tag = dwarf_tag(member);
		Dwarf_Die type;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(member, DW_AT_declaration) ||
		    dwarf_hasattr(member, DW_AT_virtuality) || !die_bare_type(member, &type))
			continue;
		if (is_named(member, name->wanted)) {
			path->type = type;
			take_member(path, member, offset);
			return true;
		}
		if (dwarf_diename(member))
			nearest_offer(name, dwarf_diename(member));
		else if (depth < NESTING_LIMIT && find_member(path, &type, name, offset, depth + 1))
			return true;
	}
	return false;
}

static struct tacho_error *enter_member(struct value_path *path, const char *name)
{
	struct nearest nearest = {.wanted = name};

	if (is_pointer(&path->type))
		TRY(follow_pointer(path));
	Dwarf_Die record = path->type;

	if (find_member(path, &record, &nearest, 0, 0))
		return NULL;
	if (dwarf_hasattr(&record, DW_AT_declaration))
		return error_new("its type is only declared in this source file");
	return nearest_hint(&nearest, error_new("there is no field '%s'", name),
			    "check the type with 'tacho probe -V'");
}

static struct tacho_error *enter_element(struct value_path *path, uint64_t index)
{
	uint64_t stride = 1;
	unsigned dimensions = 0;
	Dwarf_Die element;

	if (is_pointer(&path->type)) {
		TRY(follow_pointer(path));
		path->offset = index * size_of(&path->type);
		return NULL;
	}
	if (dwarf_tag(&path->type) != DW_TAG_array_type || !die_bare_type(&path->type, &element))
		return error_new("only arrays and pointers take an index");
	FOREACH_CHILD(range, &path->type)
	{
		if (dimensions++ > path->dimension)
			stride *= die_number(range, DW_AT_count,
					     die_number(range, DW_AT_upper_bound, 0) + 1);
	}
	path->offset += index * stride * size_of(&element);
	if (++path->dimension >= dimensions) {
		path->dimension = 0;
		path->type = element;
	}
	return NULL;
}

static const char *take_name(struct arena *arena, const char **text)
{
	size_t length = strspn(*text, NAME_LETTERS);

	*text += length;
	return arena_copy(arena, *text - length, length);
}

struct tacho_error *value_find(struct probe_scopes *scopes, const char *expression,
			       struct probe_value *value)
{
	struct arena *arena = &scopes->program->arena;
	const char *rest = expression, *name = take_name(arena, &rest);
	struct value_path path;
	Dwarf_Die variable;
	char *end;

	TRY_ALLOC(name);
	TRY(find_variable(scopes, name, &variable));
	if (!begin(scopes, &variable, &path))
		return error_new("the debug information gives it no type");
	while (*rest) {
		if (*rest == '.' || text_starts_with(rest, "->")) {
			rest += *rest == '.' ? 1 : 2;
			TRY_ALLOC(name = take_name(arena, &rest));
			TRY(enter_member(&path, name));
			continue;
		}
		uint64_t index = strtoull(rest + 1, &end, 0);

		if (*rest != '[' || end == rest + 1 || *end != ']')
			return error_new("expected '.', '->' or '[NUMBER]' at '%s'", rest);
		TRY(enter_element(&path, index));
		rest = end + 1;
	}
	return finish(&path, name, value);
}

bool value_of_result(struct probe_scopes *scopes, struct probe_value *value)
{
	struct program *program = scopes->program;
	Dwarf_Die declaration = scopes->dies[0], type;
	size_t results = 0;

	if (!scopes->count || !program->convention)
		return false;
	FOREACH_CHILD(die, scopes->dies)
	{
		if (dwarf_tag(die) == DW_TAG_formal_parameter && die_is_result(die) && !results++)
			declaration = *die;
	}
	if (!die_bare_type(&declaration, &type))
		return false;
	*value = (struct probe_value){.name = "result",
				      .kind = kind_of(&type),
				      .size = (unsigned)size_of(&type),
				      .declaration = declaration,
				      .type = type};
	if (value->kind == VALUE_OTHER || value->kind == VALUE_FLOAT)
		return true;
	value->fetch =
		arena_format(&program->arena, "%%%s",
			     convention_register(program->convention, program->convention->result));
	if (holds_characters(&type))
		value->text_fetch = pointee(&program->arena, value->fetch);
	return true;
}

static void write_type_of(Dwarf_Die *die, struct out *out, int depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (depth > NESTING_LIMIT ||
	    !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type)) {
		out_text(out, "void");
		return;
	}
	int tag = dwarf_tag(&type);
	const char *keyword = tag == DW_TAG_structure_type     ? "struct "
			      : tag == DW_TAG_union_type       ? "union "
			      : tag == DW_TAG_enumeration_type ? "enum "
							       : "";

	if (dwarf_diename(&type) || *keyword || tag == DW_TAG_subroutine_type) {
		out_printf(out, "%s%s", keyword,
			   dwarf_diename(&type)
				   ?: *keyword ? "{...}"
					       : "(function)");
		return;
	}
	write_type_of(&type, out, depth + 1);
	out_text(out, tag == DW_TAG_pointer_type ? "*"
		      : is_pointer(&type)        ? "&"
		      : tag == DW_TAG_array_type ? "[]"
						 : "");
}

void value_write_type(const struct probe_value *value, struct out *out)
{
	Dwarf_Die declaration = value->declaration;

	write_type_of(&declaration, out, 0);
}

const char *value_enumerator(const struct probe_value *value, uint64_t number)
{
	Dwarf_Die type = value->type;

	if (!type.addr || dwarf_tag(&type) != DW_TAG_enumeration_type)
		return NULL;
	FOREACH_CHILD(die, &type)
	{
		if (die_number(die, DW_AT_const_value, ~number) == number)
			return dwarf_diename(die);
	}
	return NULL;
}
