#include "base/hash.h"

#include "base/pages.h"

#include <string.h>

uint64_t hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *next = bytes;
	uint64_t hash = size, word;

	for (; size >= 8; size -= 8, next += 8) {
		memcpy(&word, next, 8);
		hash = hash_mix(hash, word);
	}
	uint32_t half = 0;
	if (size >= 4) {
		memcpy(&half, next, 4);
		next += 4;
	}
	for (word = half, size %= 4; size; size--)
		word = word << 8 | *next++;
	return hash_mix(hash, word);
}

static struct tacho_error *map_grow(struct map *map, size_t capacity)
{
	struct map grown = {.count = map->count, .capacity = capacity};

	TRY_ALLOC(grown.slots = pages_allocate_table(grown.capacity, sizeof(*grown.slots)));
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].used)
			*map_probe(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return NULL;
}

struct tacho_error *map_put(struct map *map, uint64_t key, uint32_t value)
{
	if (map->count * 3 >= map->capacity * 2)
		TRY(map_grow(map, MAX(map->capacity * 2, 16)));
	else if (is_kept_tight(map->capacity) && !map_find(map, key))
		TRY(map_grow(map, map->capacity));
	struct map_slot *slot = map_probe(map, key);
	map->count += !slot->used;
	*slot = (struct map_slot){.key = key, .value = value, .used = true};
	return NULL;
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_find(map, key))
		return;
	size_t mask = map->capacity - 1, hole = map_probe(map, key) - map->slots;

	/* Later keys of the same cluster move up, so that no probe stops at the hole. */
	for (size_t i = (hole + 1) & mask; map->slots[i].used; i = (i + 1) & mask) {
		if (((i - map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].used = false;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}
