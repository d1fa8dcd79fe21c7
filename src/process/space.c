#include "process/space.h"

#include <string.h>

struct address_space {
	VEC(struct mapping) mappings; /* sorted, and apart */
	size_t users;
	uint64_t version, *versions;
	size_t last_found; /* most often the next too */
};

static void mark_changed(struct address_space *space)
{
	space->version = ++*space->versions;
}

struct tacho_error *address_space_create(uint64_t *versions, struct address_space **space)
{
	TRY_ALLOC(*space = calloc(1, sizeof(**space)));
	(*space)->users = 1;
	(*space)->versions = versions;
	mark_changed(*space);
	return NULL;
}

struct address_space *address_space_share(struct address_space *space)
{
	space->users++;
	return space;
}

void address_space_release(struct address_space *space)
{
	if (!space || --space->users)
		return;
	VEC_FREE(&space->mappings);
	free(space);
}

uint64_t address_space_version(const struct address_space *space)
{
	return space->version;
}

/* The index of the first mapping that ends after the address. */
static inline size_t first_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0;

	for (size_t count = space->mappings.count; count; count /= 2)
		low += space->mappings.items[low + (count - 1) / 2].end <= address ? (count + 1) / 2
										   : 0;
	return MIN(low, space->mappings.count);
}

const struct mapping *address_space_find(struct address_space *space, uint64_t address)
{
	size_t index = space->last_found;

	if (index < space->mappings.count &&
	    address - space->mappings.items[index].start <
		    space->mappings.items[index].end - space->mappings.items[index].start)
		return &space->mappings.items[index];
	index = first_after(space, address);

	if (index == space->mappings.count || space->mappings.items[index].start > address)
		return NULL;
	return &space->mappings.items[space->last_found = index];
}

struct tacho_error *address_space_copy(struct address_space *space,
				       const struct address_space *from)
{
	space->mappings.count = 0;
	TRY(VEC_RESERVE(&space->mappings, from->mappings.count));
	VEC_FOREACH(mapping, &from->mappings)
		space->mappings.items[space->mappings.count++] = *mapping;
	mark_changed(space);
	return NULL;
}

struct tacho_error *address_space_map(struct address_space *space, struct mapping mapping)
{
	struct mapping replacement[3];
	size_t count = 0;

	if (mapping.end <= mapping.start)
		return NULL;
	TRY(VEC_RESERVE(&space->mappings, 2));
	struct mapping *all = space->mappings.items;
	size_t first = first_after(space, mapping.start), end = first;
	while (end < space->mappings.count && all[end].start < mapping.end)
		end++;

	if (first < end && all[first].start < mapping.start) {
		replacement[count] = all[first];
		replacement[count++].end = mapping.start;
	}
	if (mapping.image)
		replacement[count++] = mapping;
	if (first < end && all[end - 1].end > mapping.end) {
		replacement[count] = all[end - 1];
		replacement[count++].start = mapping.end;
	}
	memmove(all + first + count, all + end, (space->mappings.count - end) * sizeof(*all));
	memcpy(all + first, replacement, count * sizeof(*all));
	space->mappings.count += count - (end - first);
	mark_changed(space);
	return NULL;
}

void address_space_exec(struct address_space *space)
{
	size_t kept = 0;

	VEC_FOREACH(mapping, &space->mappings) {
		if (mapping->before_exec)
			continue;
		mapping->before_exec = true;
		space->mappings.items[kept++] = *mapping;
	}
	space->mappings.count = kept;
	mark_changed(space);
}
