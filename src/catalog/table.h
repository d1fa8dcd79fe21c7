/* Catalog entries compiled to one block of memory, which can be saved and then searched in place.
 */
#pragma once

#include "catalog/fields.h"

#define TABLE_MAGIC "tachocat"
/* Raise it when the layout, the field numbers or what compiling does changes. */
enum { TABLE_VERSION = 2 };

/* The block is this header, the entries, their fields, then strings. The byte order is the host's.
 */
struct table_header {
	char magic[8];
	uint64_t checksum;    /* of everything after it */
	uint64_t fingerprint; /* of the sources */
	uint32_t version, entry_count, field_count, strings_size;
};

enum entry_kind { ENTRY_EVENT, ENTRY_METRIC, ENTRY_GROUP };

/* Sorted by kind, key, and the order in the sources. Strings are offsets; 0 is "". */
struct table_entry {
	uint32_t kind;
	uint32_t key; /* the name in lower case */
	uint32_t unit, compat;
	uint32_t file, line;
	uint32_t first_field, field_count;
};

struct table_field {
	uint32_t id, value, line;
};

/* All zeros is an empty table. */
struct catalog_table {
	const struct table_entry *entries;
	size_t count;
	const struct table_field *fields;
	const char *strings;
	void *block;
	size_t size;
	bool mapped; /* rather than allocated */
};

struct entry_range {
	const struct table_entry *first, *end;
};

/* Takes over the block if it is whole, consistent and made from those sources. */
bool table_adopt(void *block, size_t size, uint64_t fingerprint, struct catalog_table *table);
void table_free(struct catalog_table *table);

/* The header's checksum, for a block at least as long as a header. */
uint64_t table_checksum(const void *block, size_t size);

/* The entries of a kind with that name in any letter case, or all of the kind if name is NULL. */
struct entry_range table_find(const struct catalog_table *table, enum entry_kind kind,
			      const char *name);

/* NULL if the entry lacks the field. */
const char *table_value(const struct catalog_table *table, const struct table_entry *entry,
			enum field field);

static inline const char *table_string(const struct catalog_table *table, uint32_t offset)
{
	return table->strings + offset;
}
