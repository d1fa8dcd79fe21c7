/* What is known of a register's value, and how that changes in sums and where paths meet. */
#pragma once

#include "debuginfo/types/field.h"

enum value_base { FROM_ZERO, FROM_TYPE, FROM_FILE, FROM_FRAME };

/* The base, plus the offset, plus some multiple of the stride. */
struct known_value {
	struct data_type *type; /* of FROM_TYPE */
	int64_t offset;
	uint32_t stride;
	uint32_t base : 2;
	uint32_t origin : 30; /* the same in copies of one value; 0 if none are known */
	/* Unless 0, that multiple is this origin's value times the factor, so x + 2x is seen as 3x.
	 */
	uint32_t unit;
	int32_t factor;
};

#define ANY_VALUE ((struct known_value){.stride = 1})

static inline struct known_value pointer_to(struct data_type *type, int64_t offset)
{
	return type ? (struct known_value){.base = FROM_TYPE, .type = type, .offset = offset}
		    : ANY_VALUE;
}

static inline bool is_frame_address(struct known_value value)
{
	return value.base == FROM_FRAME && !value.stride;
}

static inline bool value_same_origins(struct known_value a, struct known_value b)
{
	return a.origin == b.origin && a.unit == b.unit && a.factor == b.factor;
}

/* Leaves out the origins. */
static inline bool value_equal(struct known_value a, struct known_value b)
{
	return a.base == b.base && a.offset == b.offset && a.stride == b.stride &&
	       (a.type == b.type || type_equal(a.type, b.type));
}

struct known_value value_add(struct known_value a, struct known_value b);
struct known_value value_scale(struct known_value value, int64_t scale);

/* What holds for both. If `loops`, the second came round a loop and may go on changing. */
struct known_value value_join(struct type_catalog *catalog, struct known_value old,
			      struct known_value other, bool loops);

/*
 * Takes in DWARF's word that the value is this pointer. What was known stands if it says more, as
 * that the pointer's target is a member of a certain struct.
 */
struct known_value value_refine(struct type_catalog *catalog, struct known_value value,
				struct known_value declared, bool is_weak);

/* What a pointer, or an address in a global variable, leads to. */
struct type_field value_field(struct type_catalog *catalog, struct known_value value);
