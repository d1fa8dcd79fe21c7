#include "runtime/jit_table.h"

#include "base/search.h"
#include "base/text.h"
#include "object/demangle.h"

/* No function is larger; an entry that was would slow every search. */
#define CODE_SIZE_LIMIT (256 * MIB)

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

static int compare_starts(const void *left, const void *right)
{
	const struct jit_entry *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* The number of entries that start at or before the address. */
static size_t count_up_to(struct jit_table *table, uint64_t address)
{
	if (table->sorted != table->entries.count) {
		uint64_t reach = 0;

		VEC_SORT(&table->entries, compare_starts);
		VEC_FOREACH(entry, &table->entries)
			entry->reach = reach = MAX(reach, entry->start + entry->symbol->size);
		table->sorted = table->entries.count;
	}
	return COUNT_UP_TO(table->entries.items, table->entries.count, start, address);
}

/* Steps back from *index to the next entry that holds the address. */
static const struct jit_entry *previous_holder(const struct jit_table *table, uint64_t address,
					       size_t *index)
{
	while (*index > 0 && table->entries.items[*index - 1].reach > address) {
		const struct jit_entry *entry = &table->entries.items[--*index];

		if (address - entry->start < entry->symbol->size)
			return entry;
	}
	return NULL;
}

const struct symbol *jit_table_find(struct jit_table *table, uint64_t address, uint64_t time)
{
	const struct jit_entry *best = NULL, *entry;

	for (size_t i = count_up_to(table, address); (entry = previous_holder(table, address, &i));)
		if (entry->time <= time &&
		    (!best || entry->time > best->time ||
		     (entry->time == best->time && entry->order > best->order)))
			best = entry;
	return best ? best->symbol : NULL;
}

const struct symbol *jit_table_find_unambiguous(struct jit_table *table, uint64_t address)
{
	const struct jit_entry *first = NULL, *entry;

	for (size_t i = count_up_to(table, address); (entry = previous_holder(table, address, &i));)
		if (!first)
			first = entry;
		else if (!text_equal(first->symbol->name, entry->symbol->name))
			return NULL;
	return first ? first->symbol : NULL;
}

void jit_table_free(struct jit_table *table)
{
	VEC_FREE(&table->entries);
	arena_free(&table->arena);
	table->sorted = 0;
}
