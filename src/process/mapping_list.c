#include "process/mapping_list.h"

#include "base/search.h"

#include <string.h>

/* A change joins the remains of two blocks and one new mapping, which may split another. */
enum { BLOCK_LIMIT = 64, JOINED_LIMIT = 2 * BLOCK_LIMIT + 2, NEW_BLOCK_LIMIT = 3 };

struct mapping_block {
	size_t users, count; /* never empty */
	struct mapping items[];
};

struct block_entry {
	uint64_t end; /* of its last mapping */
	struct mapping_block *block;
};

struct mapping_list {
	size_t users;
	VEC(struct block_entry) blocks;
};

static void release_blocks(const struct block_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!--entries[i].block->users)
			free(entries[i].block);
}

struct mapping_list *mapping_list_share(struct mapping_list *list)
{
	if (list)
		list->users++;
	return list;
}

void mapping_list_release(struct mapping_list *list)
{
	if (!list || --list->users)
		return;
	release_blocks(list->blocks.items, list->blocks.count);
	VEC_FREE(&list->blocks);
	free(list);
}

DEFINE_AUTO(struct mapping_list, mapping_list_release)

/* The first block that ends after the address, or else the last. The list must have one. */
static inline size_t block_near(const struct mapping_list *list, uint64_t address)
{
	return COUNT_UP_TO(list->blocks.items, list->blocks.count - 1, end, address);
}

const struct mapping *mapping_list_first_after(const struct mapping_list *list, uint64_t address)
{
	if (!list || !list->blocks.count)
		return NULL;
	const struct mapping_block *block = list->blocks.items[block_near(list, address)].block;
	size_t index = COUNT_UP_TO(block->items, block->count, end, address);

	return index < block->count ? &block->items[index] : NULL;
}

static struct tacho_error *make_private(struct mapping_list **list)
{
	if (*list && (*list)->users == 1)
		return NULL;
	AUTO(mapping_list_release_p) struct mapping_list *copy = calloc(1, sizeof(*copy));

	TRY_ALLOC(copy);
	copy->users = 1;
	if (*list) {
		TRY(VEC_RESERVE(&copy->blocks, (*list)->blocks.count + NEW_BLOCK_LIMIT));
		VEC_FOREACH(entry, &(*list)->blocks) {
			entry->block->users++;
			copy->blocks.items[copy->blocks.count++] = *entry;
		}
	}
	mapping_list_release(*list);
	*list = TAKE(copy);
	return NULL;
}

/* Puts the mappings in the place of the blocks from `first` up to `end`. */
static struct tacho_error *replace_blocks(struct mapping_list *list, size_t first, size_t end,
					  const struct mapping *mappings, size_t count)
{
	struct block_entry made[NEW_BLOCK_LIMIT];
	size_t blocks = (count + BLOCK_LIMIT - 1) / BLOCK_LIMIT;

	TRY(VEC_RESERVE(&list->blocks, blocks));
	for (size_t i = 0; i < blocks; i++) {
		size_t from = count * i / blocks, to = count * (i + 1) / blocks;
		struct mapping_block *block =
			malloc(sizeof(*block) + (to - from) * sizeof(*mappings));

		if (!block) {
			release_blocks(made, i);
			return error_no_memory();
		}
		*block = (struct mapping_block){.users = 1, .count = to - from};
		memcpy(block->items, mappings + from, block->count * sizeof(*mappings));
		made[i] = (struct block_entry){.end = mappings[to - 1].end, .block = block};
	}
	struct block_entry *all = list->blocks.items;

	release_blocks(all + first, end - first);
	if (first + blocks != end)
		memmove(all + first + blocks, all + end, (list->blocks.count - end) * sizeof(*all));
	memcpy(all + first, made, blocks * sizeof(*all));
	list->blocks.count += blocks - (end - first);
	return NULL;
}

/* Appends the parts of a block's mappings that lie in a range, and returns the new count. */
static size_t copy_range(const struct mapping_block *block, uint64_t start, uint64_t end,
			 struct mapping *copies, size_t count)
{
	for (size_t i = 0; i < block->count; i++) {
		struct mapping part = block->items[i];

		part.start = MAX(part.start, start);
		part.end = MIN(part.end, end);
		if (part.start < part.end)
			copies[count++] = part;
	}
	return count;
}

struct tacho_error *mapping_list_map(struct mapping_list **shared, struct mapping mapping)
{
	const struct mapping *next = mapping_list_first_after(*shared, mapping.start);
	struct mapping joined[JOINED_LIMIT];
	size_t count = 0;

	if (mapping.end <= mapping.start ||
	    (!mapping.image && (!next || next->start >= mapping.end)))
		return NULL;
	TRY(make_private(shared));
	struct mapping_list *list = *shared;

	if (!list->blocks.count)
		return replace_blocks(list, 0, 0, &mapping, 1);
	size_t first = block_near(list, mapping.start), last = block_near(list, mapping.end - 1);

	count = copy_range(list->blocks.items[first].block, 0, mapping.start, joined, count);
	if (mapping.image)
		joined[count++] = mapping;
	count = copy_range(list->blocks.items[last].block, mapping.end, UINT64_MAX, joined, count);
	return replace_blocks(list, first, last + 1, joined, count);
}
