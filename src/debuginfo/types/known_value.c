#include "debuginfo/types/known_value.h"

#include "debuginfo/variable.h"

static uint64_t magnitude(int64_t number)
{
	return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* A stride that is too large to keep becomes 1, which divides it. */
static uint32_t common_stride(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a <= UINT32_MAX ? (uint32_t)a : 1;
}

static int64_t difference(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a - (uint64_t)b);
}

static struct known_value with_multiple(struct known_value value, uint32_t unit, int64_t factor)
{
	bool is_kept = unit && factor && magnitude(factor) <= INT32_MAX;

	value.stride = unit ? common_stride(magnitude(factor), 0) : value.stride;
	value.unit = is_kept ? unit : 0;
	value.factor = is_kept ? (int32_t)factor : 0;
	return value;
}

struct known_value value_add(struct known_value a, struct known_value b)
{
	struct known_value sum = a.base ? a : b;

	if (a.base && b.base)
		return ANY_VALUE;
	sum.offset = (int64_t)((uint64_t)a.offset + (uint64_t)b.offset);
	sum.stride = common_stride(a.stride, b.stride);
	sum.origin = 0;
	return with_multiple(sum,
			     !a.stride                       ? b.unit
			     : !b.stride || a.unit == b.unit ? a.unit
							     : 0,
			     (int64_t)a.factor + b.factor);
}

struct known_value value_scale(struct known_value value, int64_t scale)
{
	if (scale == 1)
		return value;
	if (magnitude(scale) > INT32_MAX)
		return ANY_VALUE;
	value = value.base ? ANY_VALUE : value;
	return with_multiple(
		(struct known_value){.offset = (int64_t)((uint64_t)value.offset * (uint64_t)scale),
				     .stride = common_stride(value.stride * magnitude(scale), 0)},
		value.unit, value.factor * scale);
}

struct type_field value_field(struct type_catalog *catalog, struct known_value value)
{
	struct type_place place = {
		.type = value.type, .offset = value.offset, .stride = value.stride};
	uint64_t offset;

	if (value.base == FROM_FILE) {
		place.type = variable_type_at(catalog, (uint64_t)value.offset, &offset);
		place.offset = place.type ? (int64_t)offset : 0;
	}
	return field_at(place, value.base == FROM_TYPE);
}

static bool is_null(struct known_value value)
{
	return !value.base && !value.offset && !value.stride;
}

/* Both may lead to one type: two globals, or a struct and the base that another starts with. */
static struct known_value common_pointer(struct type_catalog *catalog, struct known_value a,
					 struct known_value b)
{
	struct type_field first = value_field(catalog, a), second = value_field(catalog, b);

	if (!first.type || !second.type)
		return ANY_VALUE;
	if (!first.offset && type_holds(second.type, second.offset, first.type))
		return a.base == FROM_TYPE ? a : pointer_to(first.type, 0);
	if (!second.offset && type_holds(first.type, first.offset, second.type))
		return b.base == FROM_TYPE ? b : pointer_to(second.type, 0);
	return ANY_VALUE;
}

static struct known_value join(struct type_catalog *catalog, struct known_value old,
			       struct known_value other, bool loops)
{
	/* No access goes through a null pointer. */
	if (value_equal(old, other) || (old.base && is_null(other)))
		return old;
	if (other.base && is_null(old))
		return other;
	if (old.base != other.base || (old.type && !type_equal(old.type, other.type)))
		return old.base && other.base ? common_pointer(catalog, old, other) : ANY_VALUE;
	uint64_t distance = magnitude(difference(old.offset, other.offset));
	uint32_t stride = common_stride(old.stride, other.stride);

	/* Two branches that point to different members disagree. */
	if (old.base && !loops && distance && !(stride && distance % stride == 0) &&
	    !(old.type && distance % old.type->size == 0))
		return common_pointer(catalog, old, other);
	stride = common_stride(stride, distance);
	if (!old.base && stride == 1)
		return ANY_VALUE;
	if (!loops && stride != old.stride)
		old.offset = MIN(old.offset, other.offset);
	old.stride = stride;
	return old;
}

struct known_value value_join(struct type_catalog *catalog, struct known_value old,
			      struct known_value other, bool loops)
{
	struct known_value joined = join(catalog, old, other, loops);

	joined.origin = old.origin == other.origin ? old.origin : 0;
	return value_equal(old, other) && old.unit == other.unit && old.factor == other.factor
		       ? joined
		       : with_multiple(joined, 0, 0);
}

struct known_value value_refine(struct type_catalog *catalog, struct known_value value,
				struct known_value declared, bool is_weak)
{
	struct known_value start = value;

	/* The frame's own variables say more, and a register with null may serve as a number too.
	 */
	if (!declared.base || is_frame_address(value) || is_null(value))
		return value;
	declared.origin = value.origin;
	if (!value.base)
		return declared;
	start.offset = difference(value.offset, declared.offset);
	if (value.type && type_equal(value.type, declared.type) &&
	    value.stride % value.type->size == 0 &&
	    magnitude(start.offset) % value.type->size == 0) {
		declared.stride = value.stride;
		return declared;
	}
	if (is_weak)
		return value;
	struct type_field field = value_field(catalog, start);

	return field.type && type_holds(field.type, field.offset, declared.type) ? value : declared;
}
