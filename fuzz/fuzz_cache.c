/* A compiled catalog. Its checksum is made right, so that the checks behind that are reached. */
#include "fuzz.h"

#include "catalog/table.h"

static void read_entry(const struct catalog_table *table, const struct table_entry *entry)
{
	const uint32_t strings[] = {entry->key, entry->unit, entry->compat, entry->file};

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		REQUIRE(strlen(table_string(table, strings[i])) < table->size);
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const char *value = table_value(table, entry, field);

		REQUIRE(!value || strlen(value) < table->size);
	}
	struct entry_range same = table_find(table, entry->kind, table_string(table, entry->key));
	REQUIRE(same.first <= same.end && same.end <= table->entries + table->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct catalog_table table = {0};

	if (size < sizeof(struct table_header))
		return -1;
	struct table_header *header = malloc(size);
	REQUIRE(header);
	memcpy(header, bytes, size);
	header->checksum = table_checksum(header, size);
	if (!table_adopt(header, size, header->fingerprint, &table)) {
		free(header);
		return 0;
	}
	for (size_t i = 0; i < table.count; i++)
		read_entry(&table, &table.entries[i]);
	table_free(&table);
	return 0;
}
