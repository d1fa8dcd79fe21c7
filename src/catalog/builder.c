#include "catalog/builder.h"

#include "base/lower_case.h"

#include <string.h>

static size_t table_size(const struct table_builder *builder)
{
	return sizeof(struct table_header) + builder->entries.count * sizeof(struct table_entry) +
	       builder->fields.count * sizeof(struct table_field) + 1 + builder->strings_size;
}

static struct tacho_error *add_string(struct table_builder *builder, const char *text,
				      uint32_t *offset)
{
	uint32_t id;

	*offset = 0;
	if (!text || !*text)
		return NULL;
	if (table_size(builder) > TABLE_SIZE_LIMIT)
		return error_new("the definitions take more than the limit of %zu MiB",
				 TABLE_SIZE_LIMIT / MIB);
	TRY(intern_string(&builder->strings, text, &id));
	if (id == builder->offsets.count) {
		TRY(VEC_PUSH(&builder->offsets, (uint32_t)(1 + builder->strings_size)));
		builder->strings_size += strlen(text) + 1;
	}
	*offset = builder->offsets.items[id];
	return NULL;
}

struct tacho_error *table_builder_add(struct table_builder *builder, enum entry_kind kind,
				      const char *name, const struct raw_entry *raw)
{
	struct table_entry entry = {
		.kind = kind, .line = raw->line, .first_field = (uint32_t)builder->fields.count};
	const char *key = arena_lower_case(&builder->strings.storage, name);

	TRY_ALLOC(key);
	TRY(add_string(builder, key, &entry.key));
	TRY(add_string(builder, raw->values[FIELD_UNIT], &entry.unit));
	TRY(add_string(builder, raw->values[FIELD_COMPAT], &entry.compat));
	TRY(add_string(builder, raw->file, &entry.file));
	for (enum field id = 0; id < FIELD_COUNT; id++) {
		struct table_field field = {.id = id,
					    .line = raw->lines[id] ? raw->lines[id] : raw->line};

		if (!raw->values[id])
			continue;
		TRY(add_string(builder, raw->values[id], &field.value));
		TRY(VEC_PUSH(&builder->fields, field));
		entry.field_count++;
	}
	return VEC_PUSH(&builder->entries, entry);
}

static int compare_entries(const void *left, const void *right, void *strings)
{
	const struct table_entry *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind);

	if (!order)
		order = strcmp((char *)strings + a->key, (char *)strings + b->key);
	return order ? order : COMPARE(a->first_field, b->first_field);
}

struct tacho_error *table_builder_finish(struct table_builder *builder, uint64_t fingerprint,
					 struct catalog_table *table)
{
	size_t size = table_size(builder);
	struct table_header *header = calloc(1, size);

	TRY_ALLOC(header);
	struct table_entry *entries = (void *)(header + 1);
	struct table_field *fields = (void *)(entries + builder->entries.count);
	char *strings = (char *)(fields + builder->fields.count);

	for (size_t i = 0; i < builder->entries.count; i++)
		entries[i] = builder->entries.items[i];
	for (size_t i = 0; i < builder->fields.count; i++)
		fields[i] = builder->fields.items[i];
	for (size_t i = 0; i < builder->offsets.count; i++)
		memcpy(strings + builder->offsets.items[i], builder->strings.keys.items[i].bytes,
		       builder->strings.keys.items[i].size);
	qsort_r(entries, builder->entries.count, sizeof(*entries), compare_entries, strings);
	*header = (struct table_header){
		.fingerprint = fingerprint,
		.version = TABLE_VERSION,
		.entry_count = (uint32_t)builder->entries.count,
		.field_count = (uint32_t)builder->fields.count,
		.strings_size = (uint32_t)(1 + builder->strings_size),
	};
	memcpy(header->magic, TABLE_MAGIC, sizeof(header->magic));
	header->checksum = table_checksum(header, size);
	*table = (struct catalog_table){.entries = entries,
					.count = builder->entries.count,
					.fields = fields,
					.strings = strings,
					.block = header,
					.size = size};
	return NULL;
}

void table_builder_free(struct table_builder *builder)
{
	VEC_FREE(&builder->entries);
	VEC_FREE(&builder->fields);
	VEC_FREE(&builder->offsets);
	interner_free(&builder->strings);
}
