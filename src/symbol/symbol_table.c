#include "symbol/symbol_table.h"

#include "base/search.h"
#include "base/text.h"

/* How many earlier symbols may lie inside the one that holds an address. */
enum { NESTED_LIMIT = 16 };

struct tacho_error *symbol_table_add(struct symbol_table *table, const char *name, uint64_t start,
				     uint64_t size, unsigned merit)
{
	return VEC_PUSH(&table->entries,
			(struct symbol_entry){start, name, (uint32_t)MIN(size, UINT32_MAX), merit,
					      (uint32_t)table->entries.count});
}

static int compare_entries(const void *left, const void *right)
{
	const struct symbol_entry *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->order, b->order);
}

static bool is_sorted(const struct symbol_table *table)
{
	for (size_t i = 1; i < table->entries.count; i++)
		if (table->entries.items[i].start < table->entries.items[i - 1].start)
			return false;
	return true;
}

static bool is_better_alias(const struct symbol_entry *a, const struct symbol_entry *b)
{
	if (a->merit != b->merit)
		return a->merit > b->merit;
	size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");

	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	return strlen(a->name) > strlen(b->name);
}

static bool holds(const struct symbol_entry *entry, uint64_t address)
{
	return address >= entry->start && address - entry->start < entry->size;
}

static void mark_nested(struct symbol_table *table)
{
	uint64_t reach = 0;

	VEC_FOREACH(entry, &table->entries) {
		entry->is_nested = reach > entry->start;
		reach = MAX(reach, entry->start + MIN(entry->size, UINT64_MAX - entry->start));
	}
}

void symbol_table_finish(struct symbol_table *table, enum alias_rule rule)
{
	struct symbol_entry *last = NULL;
	size_t kept = 0;

	if (!is_sorted(table))
		VEC_SORT(&table->entries, compare_entries);
	VEC_FOREACH(entry, &table->entries) {
		if (last && last->start == entry->start) {
			if (rule == ALIAS_LAST || is_better_alias(entry, last))
				*last = *entry;
			continue;
		}
		if (last && holds(last, entry->start)) {
			if (!(last->merit & MERIT_SIZED))
				last->size = (uint32_t)(entry->start - last->start);
			else if (!(entry->merit & MERIT_SIZED))
				continue; /* a label inside a function */
		}
		last = &table->entries.items[kept++];
		*last = *entry;
	}
	table->entries.count = kept;
	mark_nested(table);
}

const struct symbol_entry *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol_entry *entries = table->entries.items;
	size_t low = COUNT_UP_TO(entries, table->entries.count, start, address);

	for (size_t back = 1; back <= MIN(low, NESTED_LIMIT); back++) {
		if (holds(&entries[low - back], address))
			return &entries[low - back];
		if (!entries[low - back].is_nested)
			break;
	}
	return NULL;
}

const struct symbol_entry *symbol_table_named(const struct symbol_table *table, const char *name)
{
	VEC_FOREACH(entry, &table->entries)
		if (text_equal(entry->name, name))
			return entry;
	return NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	VEC_FREE(&table->entries);
}
