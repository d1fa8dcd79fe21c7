/* The samples on each type's fields. */
#pragma once

#include "debuginfo/types/access.h"
#include "profile/histogram.h"

struct type_amount {
	uint64_t samples;
	double measure; /* the view's */
};

struct field_usage {
	uint64_t offset;
	struct type_amount amount;
};

struct type_usage {
	struct data_type *type; /* NULL for the samples without one */
	const char *name;
	struct type_amount amount;
	VEC(struct field_usage) fields;
};

/* All zeros is an empty one. */
struct type_usages {
	VEC(struct type_usage) types; /* the most sampled first */
};

/* From a histogram whose one key is `typeoff`. */
MUST_CHECK struct tacho_error *type_usages_build(struct type_usages *usages,
						 const struct histogram *histogram);
void type_usages_free(struct type_usages *usages);

/* Of the accesses that start in these bytes. */
struct type_amount type_usage_within(const struct type_usage *usage, uint64_t offset,
				     uint64_t size);

/* "struct queue" is also called "queue". */
bool type_usage_is_named(const struct type_usage *usage, const char *name);
