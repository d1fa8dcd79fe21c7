#include "base/intern.h"

#include "base/hash.h"
#include "base/pages.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 32 };

struct intern_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0: free */
};

static struct intern_slot *probe(const struct interner *table, const void *bytes, size_t size,
				 uint32_t hash)
{
	for (size_t index = hash;; index++) {
		struct intern_slot *slot = &table->slots[index & (table->slot_count - 1)];

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;
		const struct interned *key = &table->keys.items[slot->id_plus_one - 1];
		if (key->size == size && (!size || memcmp(key->bytes, bytes, size) == 0))
			return slot;
	}
}

static struct tacho_error *grow(struct interner *table, size_t count)
{
	struct intern_slot *slots =
		count <= UINT32_MAX ? pages_allocate_table(count, sizeof(*slots)) : NULL;

	TRY_ALLOC(slots);
	for (size_t i = 0; i < table->slot_count; i++) {
		size_t index = table->slots[i].hash & (count - 1);

		if (!table->slots[i].id_plus_one)
			continue;
		while (slots[index].id_plus_one)
			index = (index + 1) & (count - 1);
		slots[index] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
	return NULL;
}

struct tacho_error *interner_reserve(struct interner *table, size_t key_count)
{
	size_t count = MAX(table->slot_count, FIRST_SLOT_COUNT);

	while (key_count * 3 >= count * 2)
		count *= 2;
	return count == table->slot_count ? NULL : grow(table, count);
}

static uint32_t intern_hash(const void *bytes, size_t size)
{
	return (uint32_t)hash_bytes(bytes, size);
}

struct tacho_error *intern(struct interner *table, const void *bytes, size_t size, uint32_t *id)
{
	uint32_t hash = intern_hash(bytes, size);

	if (table->keys.count * 3 >= table->slot_count * 2)
		TRY(interner_reserve(table, table->keys.count));
	struct intern_slot *slot = probe(table, bytes, size, hash);
	if (!slot->id_plus_one) {
		struct interned key = {.bytes = arena_copy(&table->storage, bytes, size),
				       .size = size};

		TRY_ALLOC(key.bytes);
		TRY(VEC_PUSH(&table->keys, key));
		*slot = (struct intern_slot){.hash = hash,
					     .id_plus_one = (uint32_t)table->keys.count};
	}
	*id = slot->id_plus_one - 1;
	return NULL;
}

struct tacho_error *intern_string(struct interner *table, const char *text, uint32_t *id)
{
	return intern(table, text, strlen(text), id);
}

bool intern_find(const struct interner *table, const void *bytes, size_t size, uint32_t *id)
{
	if (!table->keys.count)
		return false;
	const struct intern_slot *slot = probe(table, bytes, size, intern_hash(bytes, size));
	if (slot->id_plus_one)
		*id = slot->id_plus_one - 1;
	return slot->id_plus_one;
}

void intern_prefetch(const struct interner *table, const struct interned *keys, size_t count,
		     uint32_t *likely_ids)
{
	size_t mask = table->slot_count - 1;

	if (!table->keys.count) {
		memset(likely_ids, 0xff, count * sizeof(*likely_ids));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		likely_ids[i] = intern_hash(keys[i].bytes, keys[i].size);
		prefetch(&table->slots[likely_ids[i] & mask]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t index = likely_ids[i] & mask;

		while (table->slots[index].id_plus_one && table->slots[index].hash != likely_ids[i])
			index = (index + 1) & mask;
		likely_ids[i] = table->slots[index].id_plus_one - 1;
		if (likely_ids[i] != UINT32_MAX)
			prefetch(&table->keys.items[likely_ids[i]]);
	}
	for (size_t i = 0; i < count; i++)
		if (likely_ids[i] != UINT32_MAX)
			prefetch(table->keys.items[likely_ids[i]].bytes);
}

void interner_drop_index(struct interner *table)
{
	free(TAKE(table->slots));
	table->slot_count = 0;
}

void interner_free(struct interner *table)
{
	VEC_FREE(&table->keys);
	free(table->slots);
	arena_free(&table->storage);
	*table = (struct interner){0};
}
