#include "object/symbol_table.h"

#include "base/search.h"
#include "base/text.h"

/* How many earlier symbols may lie inside the one that holds an address. */
enum { NESTED_LIMIT = 16 };
enum { SHORT_SLICE = 48 };

struct tacho_error *symbol_table_add(struct symbol_table *table, const char *name, uint64_t start,
				     uint64_t size, unsigned merit)
{
	return VEC_PUSH(&table->entries,
			(struct symbol_entry){.start = start,
					      .name = name,
					      .size = (uint32_t)MIN(size, UINT32_MAX),
					      .merit = merit,
					      .order = (uint32_t)table->entries.count});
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

static inline size_t slice_of(const struct address_slices *slices, uint64_t address)
{
	return address < slices->base
		       ? 0
		       : MIN((address - slices->base) >> slices->shift, slices->count - 1);
}

/* Finds where each slice starts once the entries are sorted. */
static void cut_slices(struct symbol_table *table)
{
	struct address_slices *slices = &table->slices;
	uint64_t last = 0;

	free(slices->firsts);
	*slices = (struct address_slices){.base = UINT64_MAX};
	if (table->entries.count < 2)
		return;
	VEC_FOREACH(entry, &table->entries) {
		slices->base = MIN(slices->base, entry->start);
		last = MAX(last, entry->start);
	}
	while ((last - slices->base) >> slices->shift >= table->entries.count)
		slices->shift++;
	slices->count = ((last - slices->base) >> slices->shift) + 1;
	if (!(slices->firsts = calloc(slices->count + 1, sizeof(*slices->firsts))))
		return;
	VEC_FOREACH(entry, &table->entries)
		slices->firsts[slice_of(slices, entry->start) + 1]++;
	for (size_t i = 0; i < slices->count; i++)
		slices->firsts[i + 1] += slices->firsts[i];
}

/* Most slices are so short that calling qsort would take longer. */
static void sort_slice(struct symbol_entry *entries, size_t count)
{
	if (count > SHORT_SLICE) {
		qsort(entries, count, sizeof(*entries), compare_entries);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct symbol_entry moved = entries[i];
		size_t place = i;

		for (; place && entries[place - 1].start > moved.start; place--)
			entries[place] = entries[place - 1];
		entries[place] = moved;
	}
}

/* Uses up the slices. */
static void sort_entries(struct symbol_table *table)
{
	cut_slices(table);
	uint32_t *next = table->slices.firsts;
	struct symbol_entry *sorted = next ? calloc(table->entries.count, sizeof(*sorted)) : NULL;

	if (!sorted) {
		VEC_SORT(&table->entries, compare_entries);
		return;
	}
	VEC_FOREACH(entry, &table->entries)
		sorted[next[slice_of(&table->slices, entry->start)]++] = *entry;
	for (size_t i = 0, first = 0; i < table->slices.count; first = next[i++])
		sort_slice(sorted + first, next[i] - first);
	free(table->entries.items);
	table->entries.items = sorted;
	table->entries.capacity = table->entries.count;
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
	table->reach = reach;
}

void symbol_table_finish(struct symbol_table *table, enum alias_rule rule)
{
	struct symbol_entry *last = NULL;
	size_t kept = 0;

	if (!is_sorted(table))
		sort_entries(table);
	VEC_FOREACH(entry, &table->entries) {
		if (last && last->start == entry->start) {
			bool has_aliases =
				rule == ALIAS_BEST &&
				(last->has_aliases || (last->merit & entry->merit & MERIT_SIZED &&
						       !text_equal(last->name, entry->name)));

			if (rule == ALIAS_LAST || is_better_alias(entry, last))
				*last = *entry;
			last->has_aliases = has_aliases;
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
	cut_slices(table);
}

const struct symbol_entry *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	if (address > table->reach)
		return NULL;
	const struct symbol_entry *entries = table->entries.items;
	const uint32_t *slice = table->slices.firsts
					? &table->slices.firsts[slice_of(&table->slices, address)]
					: NULL;
	size_t low = slice ? slice[0] + COUNT_UP_TO(entries + slice[0], slice[1] - slice[0], start,
						    address)
			   : COUNT_UP_TO(entries, table->entries.count, start, address);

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
	free(TAKE(table->slices.firsts));
}
