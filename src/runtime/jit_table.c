#include "runtime/jit_table.h"

#include "base/search.h"
#include "base/text.h"
#include "object/demangle.h"

/* No function is larger; an entry that was would hide many others. */
#define CODE_SIZE_LIMIT (256 * MIB)

enum { COVER_LIMIT = 2 * 64 }; /* two nodes on each level */

struct tacho_error *jit_table_add(struct jit_table *table, const struct jit_function *function,
				  uint64_t time)
{
	const struct symbol *given = &function->symbol;

	if (!*given->name || !given->size || given->size > CODE_SIZE_LIMIT ||
	    given->start + given->size < given->start)
		return NULL;
	struct jit_function *copy = arena_copy(&table->arena, function, sizeof(*function));
	const char *name =
		arena_copy(&table->arena, given->name, strnlen(given->name, JIT_NAME_LIMIT));

	TRY_ALLOC(copy && name);
	copy->table = table;
	TRY_ALLOC(copy->symbol.name = demangle(&table->arena, name));
	return VEC_PUSH(&table->entries, (struct jit_entry){.symbol = &copy->symbol,
							    .start = given->start,
							    .time = time,
							    .order = table->entries.count});
}

static int compare_times(const void *left, const void *right)
{
	const struct jit_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct tacho_error *find_bounds(const struct jit_table *table, u64_vec *bounds)
{
	size_t kept = 0;

	VEC_FOREACH(entry, &table->entries) {
		TRY(VEC_PUSH(bounds, entry->start));
		TRY(VEC_PUSH(bounds, entry->start + entry->symbol->size));
	}
	VEC_SORT(bounds, compare_addresses);
	VEC_FOREACH(bound, bounds)
		if (!kept || *bound != bounds->items[kept - 1])
			bounds->items[kept++] = *bound;
	bounds->count = kept;
	return NULL;
}

/* The root is 1, and the parent of a node is its half. 0 is none. */
static size_t leaf_of(const struct jit_index *index, uint64_t address)
{
	size_t below = count_keys_up_to(index->bounds.items, index->bounds.count, sizeof(uint64_t),
					0, address);

	return below ? index->bounds.count + below - 1 : 0;
}

static size_t covering_nodes(const struct jit_index *index, const struct jit_entry *entry,
			     size_t nodes[COVER_LIMIT])
{
	size_t count = 0, high = leaf_of(index, entry->start + entry->symbol->size);

	for (size_t low = leaf_of(index, entry->start); low < high; low /= 2, high /= 2) {
		if (low % 2)
			nodes[count++] = low++;
		if (high % 2)
			nodes[count++] = --high;
	}
	return count;
}

static const struct symbol *listed_symbol(const struct jit_table *table,
					  const struct jit_index *index, size_t place)
{
	return table->entries.items[index->listed.items[place]].symbol;
}

static struct tacho_error *list_entries(const struct jit_table *table, struct jit_index *index)
{
	size_t node_count = 2 * index->bounds.count, nodes[COVER_LIMIT], total = 0;

	TRY(VEC_EXTEND_TO(&index->first_listed, node_count + 1));
	TRY(VEC_EXTEND_TO(&index->has_many_names, node_count));
	uint32_t *first = index->first_listed.items;

	VEC_FOREACH(entry, &table->entries)
		for (size_t i = covering_nodes(index, entry, nodes); i-- > 0;)
			first[nodes[i]]++;
	/* Each list is filled from its end. */
	for (size_t node = 0; node <= node_count; node++)
		first[node] = (uint32_t)(total += first[node]);
	TRY_ALLOC(total <= UINT32_MAX);
	TRY(VEC_EXTEND_TO(&index->listed, total));
	for (size_t entry = table->entries.count; entry-- > 0;)
		for (size_t i = covering_nodes(index, &table->entries.items[entry], nodes);
		     i-- > 0;)
			index->listed.items[--first[nodes[i]]] = (uint32_t)entry;
	for (size_t node = 0; node < node_count; node++)
		for (size_t i = first[node] + 1;
		     i < first[node + 1] && !index->has_many_names.items[node]; i++)
			index->has_many_names.items[node] =
				!text_equal(listed_symbol(table, index, i - 1)->name,
					    listed_symbol(table, index, i)->name);
	return NULL;
}

static void index_free(struct jit_index *index)
{
	VEC_FREE(&index->bounds);
	VEC_FREE(&index->first_listed);
	VEC_FREE(&index->listed);
	VEC_FREE(&index->has_many_names);
	index->entry_count = 0;
}

struct tacho_error *jit_table_index(struct jit_table *table)
{
	if (table->index.entry_count == table->entries.count)
		return NULL;
	AUTO(index_free) struct jit_index index = {.entry_count = table->entries.count};

	index_free(&table->index);
	VEC_SORT(&table->entries, compare_times);
	TRY(find_bounds(table, &index.bounds));
	TRY(list_entries(table, &index));
	table->index = index;
	index = (struct jit_index){0};
	return NULL;
}

const struct symbol *jit_table_find(struct jit_table *table, uint64_t address, uint64_t time)
{
	const struct jit_index *index = &table->index;
	size_t in_time = COUNT_UP_TO(table->entries.items, index->entry_count, time, time);
	size_t after_best = 0;

	for (size_t node = leaf_of(index, address); node; node /= 2) {
		size_t low = index->first_listed.items[node],
		       high = index->first_listed.items[node + 1];

		while (low < high) {
			size_t middle = (low + high) / 2, entry = index->listed.items[middle];

			if (entry < in_time) {
				after_best = MAX(after_best, entry + 1);
				low = middle + 1;
			} else {
				high = middle;
			}
		}
	}
	return after_best ? table->entries.items[after_best - 1].symbol : NULL;
}

const struct symbol *jit_table_find_unambiguous(struct jit_table *table, uint64_t address)
{
	const struct jit_index *index = &table->index;
	const struct symbol *found = NULL;

	for (size_t node = leaf_of(index, address); node; node /= 2) {
		size_t first = index->first_listed.items[node];

		if (first == index->first_listed.items[node + 1])
			continue;
		const struct symbol *symbol = listed_symbol(table, index, first);

		if (index->has_many_names.items[node] ||
		    (found && !text_equal(found->name, symbol->name)))
			return NULL;
		found = symbol;
	}
	return found;
}

void jit_table_free(struct jit_table *table)
{
	VEC_FREE(&table->entries);
	index_free(&table->index);
	arena_free(&table->arena);
}
