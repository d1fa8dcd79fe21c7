/* Numbers distinct byte strings (names, tuples, stacks) 0, 1, 2... in order of first sight. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct interned {
	const void *bytes; /* aligned to eight, followed by a zero byte, and never moved */
	size_t size;
};

/* All zeros is an empty table. A new key's id is the count before it was added. */
struct interner {
	VEC(struct interned) keys;
	struct intern_slot *slots;
	size_t slot_count;
	struct arena storage;
};

MUST_CHECK struct tacho_error *intern(struct interner *table, const void *bytes, size_t size,
				      uint32_t *id);
MUST_CHECK struct tacho_error *intern_string(struct interner *table, const char *text,
					     uint32_t *id);
/* Sizes the index for so many keys in all, which saves growing it step by step. */
MUST_CHECK struct tacho_error *interner_reserve(struct interner *table, size_t key_count);
bool intern_find(const struct interner *table, const void *bytes, size_t size, uint32_t *id);
/*
 * Fetches what looking these keys up will read, all at once, so that a large table's cache misses
 * overlap. Sets each key's likely id, or UINT32_MAX.
 */
void intern_prefetch(const struct interner *table, const struct interned *keys, size_t count,
		     uint32_t *likely_ids);

/* Saves memory in a table that is complete: its keys can still be read by id, but not found. */
void interner_drop_index(struct interner *table);
void interner_free(struct interner *table);

static inline const void *interned_bytes(const struct interner *table, uint32_t id)
{
	return table->keys.items[id].bytes;
}
