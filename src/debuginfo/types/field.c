#include "debuginfo/types/field.h"

#include <inttypes.h>

/* An index may be a little more than a variable. More is likelier to stand for a later array. */
enum { CONSTANT_INDEX_LIMIT = 4, LISTED_CHOICES = 4 };

/* The only member that holds the offset, or NULL. */
static const struct data_member *sole_member(const struct data_type *record, uint64_t offset)
{
	const struct data_member *found = NULL;

	for (size_t i = 0; i < record->member_count && record->members[i].offset <= offset; i++) {
		const struct data_member *member = &record->members[i];

		if (!member_covers(member, offset) &&
		    !(i + 1 == record->member_count && member->type->is_open))
			continue;
		if (found)
			return NULL;
		found = member;
	}
	return found;
}

/* Finds the array that a stride runs through, or that an offset has run out of. */
static struct type_field in_array(struct data_type *root, uint64_t offset, uint32_t stride)
{
	const struct data_type *type = root;
	bool is_last = true;

	for (uint64_t rest = offset;;) {
		if (type->kind == TYPE_RECORD) {
			const struct data_member *member = sole_member(type, rest);

			if (!member)
				return (struct type_field){0};
			is_last &= member == &type->members[type->member_count - 1];
			rest -= member->offset;
			type = member->type;
			continue;
		}
		if (type->kind != TYPE_ARRAY)
			return (struct type_field){0};
		uint64_t size = type->element->size, index = rest / size;

		if (stride % size == 0 && ((type->is_open && is_last) ||
					   (stride && stride < type->size &&
					    index < MIN(type->length / 2, CONSTANT_INDEX_LIMIT))))
			return (struct type_field){
				.type = root, .offset = offset - index * size, .indexed = type};
		if (index >= type->length)
			return (struct type_field){0};
		is_last = false;
		rest %= size;
		type = type->element;
	}
}

/* A variable that is an array counts as its elements. */
static struct type_field without_arrays(struct type_field field)
{
	while (field.type && field.type->kind == TYPE_ARRAY) {
		field.indexed = field.indexed == field.type ? NULL : field.indexed;
		field.type = field.type->element;
		field.offset %= field.type->size;
	}
	return field;
}

struct type_field field_at(struct type_place place, bool repeats)
{
	struct data_type *type = place.type;
	int64_t size = type ? (int64_t)type->size : 0;

	if (!size)
		return (struct type_field){0};
	/* Past the end of a record may lie the rest of a larger one, unless a loop steps by it. */
	if (repeats && place.stride % size == 0 && !(type->kind == TYPE_RECORD && type->is_open) &&
	    (type->kind != TYPE_RECORD ||
	     (place.stride && place.offset >= -size && place.offset < size)))
		return without_arrays((struct type_field){
			.type = type, .offset = (uint64_t)((place.offset % size + size) % size)});
	if (place.offset < 0)
		return (struct type_field){0};
	if (!place.stride && place.offset < size)
		return without_arrays(
			(struct type_field){.type = type, .offset = (uint64_t)place.offset});
	return without_arrays(in_array(type, (uint64_t)place.offset, place.stride));
}

/* Whether the search goes into the member. */
static bool visits(const struct data_member *member, uint64_t offset, size_t *budget)
{
	if (!*budget || !(member_covers(member, offset) ||
			  (member->type->is_open && !member->size && offset >= member->offset)))
		return false;
	--*budget;
	return true;
}

static bool holds(const struct data_type *outer, uint64_t offset, const struct data_type *inner,
		  size_t *budget)
{
	if (!offset && type_equal(outer, inner))
		return true;
	if (outer->kind == TYPE_ARRAY)
		return holds(outer->element, offset % outer->element->size, inner, budget);
	for (size_t i = 0; i < outer->member_count && outer->members[i].offset <= offset; i++)
		if (visits(&outer->members[i], offset, budget) &&
		    holds(outer->members[i].type, offset - outer->members[i].offset, inner, budget))
			return true;
	return false;
}

bool type_holds(const struct data_type *outer, uint64_t offset, const struct data_type *inner)
{
	return holds(outer, offset, inner, &(size_t){MEMBER_VISIT_LIMIT});
}

bool field_reconcile(struct type_field *found, struct type_field other)
{
	if (!other.type)
		return true;
	if (!found->type || (other.offset >= found->offset &&
			     type_holds(other.type, other.offset - found->offset, found->type))) {
		*found = other;
		return true;
	}
	return found->offset >= other.offset &&
	       type_holds(found->type, found->offset - other.offset, other.type);
}

static struct data_type *target_at(struct type_catalog *catalog, struct data_type *type,
				   uint64_t offset, size_t *budget)
{
	struct data_type *agreed = NULL;

	if (type->kind == TYPE_POINTER)
		return offset ? NULL : type_target(catalog, type);
	if (type->kind == TYPE_ARRAY)
		return target_at(catalog, type->element, offset % type->element->size, budget);
	for (size_t i = 0; i < type->member_count && type->members[i].offset <= offset; i++) {
		const struct data_member *member = &type->members[i];

		if (!visits(member, offset, budget))
			continue;
		struct data_type *target =
			target_at(catalog, member->type, offset - member->offset, budget);

		if (!target || (agreed && !type_equal(agreed, target)))
			return NULL;
		agreed = target;
	}
	return *budget ? agreed : NULL;
}

struct data_type *pointer_target_at(struct type_catalog *catalog, struct data_type *type,
				    uint64_t offset)
{
	return target_at(catalog, type, offset, &(size_t){MEMBER_VISIT_LIMIT});
}

/* An access to a bit-field takes its neighbours along. */
static bool is_choice(const struct data_member *member, uint64_t offset, uint64_t width)
{
	return member_covers(member, offset) ||
	       (member->bits && member->offset > offset && member->offset - offset < width);
}

static size_t count_choices(const struct data_type *record, uint64_t offset, uint64_t width)
{
	size_t count = 0;

	for (size_t i = 0; i < record->member_count; i++)
		count += is_choice(&record->members[i], offset, width);
	return count;
}

static struct field_extent write_choices(const struct data_type *record, uint64_t offset,
					 uint64_t width, struct out *path)
{
	uint64_t start = offset, end = offset;
	size_t count = 0;

	for (size_t i = 0; i < record->member_count; i++) {
		const struct data_member *member = &record->members[i];

		if (!is_choice(member, offset, width))
			continue;
		if (count <= LISTED_CHOICES)
			out_printf(path, "%s%s", count ? "|" : ".{",
				   count < LISTED_CHOICES && member->name ? member->name : "...");
		count++;
		start = MIN(start, member->offset);
		end = MAX(end, member->offset + member->size);
	}
	out_text(path, count ? "}" : "");
	return (struct field_extent){.offset = start, .size = end - start, .is_ambiguous = count};
}

struct field_extent field_write(const struct type_field *field, uint64_t width, struct out *path)
{
	const struct data_type *type = field->type;
	uint64_t rest = field->offset, size = type->size;

	while (type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD) {
		if (type->kind == TYPE_ARRAY) {
			size = type->element->size;
			if (type == field->indexed)
				out_text(path, "[]");
			else
				out_printf(path, "[%" PRIu64 "]", rest / size);
			rest %= size;
			type = type->element;
			continue;
		}
		const struct data_member *member = sole_member(type, rest);

		if (!member || (member->bits && count_choices(type, rest, width) > 1)) {
			struct field_extent extent = write_choices(type, rest, width, path);

			extent.offset += field->offset - rest;
			return extent;
		}
		if (member->name)
			out_printf(path, ".%s", member->name);
		rest -= member->offset;
		size = member->size;
		type = member->type;
	}
	return (struct field_extent){.offset = field->offset - rest, .size = size};
}
