/* What lies at an offset in a type. */
#pragma once

#include "debuginfo/types/data_type.h"

/* `offset` bytes into a type, plus some multiple of `stride`. */
struct type_place {
	struct data_type *type; /* NULL: unknown */
	int64_t offset;
	uint32_t stride;
};

/* A place that lies inside its type, which is no array. */
struct type_field {
	struct data_type *type; /* NULL: unknown */
	uint64_t offset;
	const struct data_type *indexed; /* the array in which any element may be meant; or NULL */
};

/*
 * Accounts for the stride by an array, which may be one of the type itself if `repeats`. The type
 * is NULL if no array does, or if the place lies outside.
 */
struct type_field field_at(struct type_place place, bool repeats);

/* Whether an `inner` starts at the offset. */
bool type_holds(const struct data_type *outer, uint64_t offset, const struct data_type *inner);
/* Keeps the outer of two accounts of one place. False if neither has the other in it. */
bool field_reconcile(struct type_field *found, struct type_field other);
/* What the pointer at the offset points to. NULL if there is none, or a union leaves it open. */
struct data_type *pointer_target_at(struct type_catalog *catalog, struct data_type *type,
				    uint64_t offset);

struct field_extent {
	uint64_t offset, size; /* of the innermost member; the size is 0 in padding */
	bool is_ambiguous;     /* it is one of a union's members, or of several bit-fields */
};

/* Writes as ".rows[2].hits", ".rows[].hits" or ".value.{number|text}". */
struct field_extent field_write(const struct type_field *field, uint64_t width, struct out *path);

static inline bool member_covers(const struct data_member *member, uint64_t offset)
{
	return offset >= member->offset && offset - member->offset < member->size;
}
