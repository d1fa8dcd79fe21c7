/* Hashing, and a map from integers to integers. */
#pragma once

#include "base/error.h"

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size);

struct map_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

/* All zeros is an empty map. Values are usually indexes into a vector. */
struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return hash_mix(0, key ^ key >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it would go. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t index = map_home(map, key);

	while (map->slots[index].used && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

/* The key's value, valid until the map changes, or NULL. */
static inline uint32_t *map_find(const struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? map_probe(map, key) : NULL;

	return slot && slot->used ? &slot->value : NULL;
}

/* Starts fetching the key's slot, ahead of a lookup. */
static inline void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->count)
		prefetch(&map->slots[map_home(map, key)]);
}

/* Adds the key, or replaces its value. */
MUST_CHECK struct tacho_error *map_put(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
