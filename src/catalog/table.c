#include "catalog/table.h"

#include "base/hash.h"
#include "base/text.h"

#include <string.h>
#include <sys/mman.h>

uint64_t table_checksum(const void *block, size_t size)
{
	const char *next = (const char *)block + offsetof(struct table_header, fingerprint),
		   *end = (const char *)block + size;
	uint64_t lanes[4] = {0}, words[4];

	/* The CPU works on the lanes side by side. */
	for (; (size_t)(end - next) >= sizeof(words); next += sizeof(words)) {
		memcpy(words, next, sizeof(words));
		for (size_t i = 0; i < ARRAY_SIZE(lanes); i++)
			lanes[i] = hash_mix(lanes[i], words[i]);
	}
	return hash_mix(hash_bytes(lanes, sizeof(lanes)), hash_bytes(next, (size_t)(end - next)));
}

static bool stays_in_bounds(const struct catalog_table *table, const struct table_header *header)
{
	if (!header->strings_size || table->strings[0] || table->strings[header->strings_size - 1])
		return false;
	for (size_t i = 0; i < header->entry_count; i++) {
		const struct table_entry *entry = &table->entries[i];

		if (MAX(entry->key, entry->file) >= header->strings_size ||
		    MAX(entry->unit, entry->compat) >= header->strings_size ||
		    entry->field_count > FIELD_COUNT ||
		    (uint64_t)entry->first_field + entry->field_count > header->field_count)
			return false;
	}
	for (size_t i = 0; i < header->field_count; i++)
		if (table->fields[i].id >= FIELD_COUNT ||
		    table->fields[i].value >= header->strings_size)
			return false;
	return true;
}

bool table_adopt(void *block, size_t size, uint64_t fingerprint, struct catalog_table *table)
{
	const struct table_header *header = block;
	struct catalog_table found = {.block = block, .size = size};

	if (size < sizeof(*header) ||
	    memcmp(header->magic, TABLE_MAGIC, sizeof(header->magic)) != 0)
		return false;
	uint64_t expected =
		sizeof(*header) + (uint64_t)header->entry_count * sizeof(*found.entries) +
		(uint64_t)header->field_count * sizeof(*found.fields) + header->strings_size;

	if (header->version != TABLE_VERSION || header->fingerprint != fingerprint ||
	    size != expected || header->checksum != table_checksum(block, size))
		return false;
	found.entries = (const void *)(header + 1);
	found.count = header->entry_count;
	found.fields = (const void *)(found.entries + found.count);
	found.strings = (const char *)(found.fields + header->field_count);
	if (!stays_in_bounds(&found, header))
		return false;
	*table = found;
	return true;
}

void table_free(struct catalog_table *table)
{
	if (table->mapped)
		munmap(table->block, table->size);
	else
		free(table->block);
	*table = (struct catalog_table){0};
}

/* The index of the first entry that is not before the name, or with `past` that is after it. */
static size_t search(const struct catalog_table *table, enum entry_kind kind, const char *name,
		     bool past)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct table_entry *entry = &table->entries[middle];
		int order = COMPARE(entry->kind, (uint32_t)kind);

		if (!order && name)
			order = strcasecmp(table_string(table, entry->key), name);
		if (order < (int)past)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct entry_range table_find(const struct catalog_table *table, enum entry_kind kind,
			      const char *name)
{
	if (!table->count)
		return (struct entry_range){0};
	size_t first = search(table, kind, name, false),
	       end = name ? first : search(table, kind, NULL, true);

	while (name && end < table->count && table->entries[end].kind == kind &&
	       text_equal_nocase(table_string(table, table->entries[end].key), name))
		end++;

	return (struct entry_range){.first = table->entries + first,
				    .end = table->entries + MAX(first, end)};
}

const char *table_value(const struct catalog_table *table, const struct table_entry *entry,
			enum field field)
{
	const struct table_field *fields = table->fields + entry->first_field;

	for (size_t i = 0; i < entry->field_count; i++)
		if (fields[i].id == field)
			return table_string(table, fields[i].value);
	return NULL;
}
