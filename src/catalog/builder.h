/* Lays entries out as a table. */
#pragma once

#include "base/intern.h"
#include "catalog/table.h"

#define TABLE_SIZE_LIMIT (256 * MIB)

/* One entry of a file, with its values as text. */
struct raw_entry {
	const char *file;
	unsigned line;
	const char *values[FIELD_UNUSED];
	unsigned lines[FIELD_UNUSED];
};

/* All zeros is an empty one. */
struct table_builder {
	VEC(struct table_entry) entries;
	VEC(struct table_field) fields;
	struct interner strings;
	u32_vec offsets; /* of each string */
	size_t strings_size;
};

MUST_CHECK struct tacho_error *table_builder_add(struct table_builder *builder,
						 enum entry_kind kind, const char *name,
						 const struct raw_entry *raw);
MUST_CHECK struct tacho_error *table_builder_finish(struct table_builder *builder,
						    uint64_t fingerprint,
						    struct catalog_table *table);
void table_builder_free(struct table_builder *builder);
