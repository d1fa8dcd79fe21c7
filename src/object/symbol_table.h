/* Names by address. */
#pragma once

#include "base/vec.h"

/* One function or variable. */
struct symbol {
	const char *name;
	uint64_t start; /* counted as the address that was asked about */
	uint64_t size;
};

/* What speaks for a name among those of one address, weakest first. */
enum symbol_merit {
	MERIT_GLOBAL = 1,
	MERIT_NOT_WEAK = 2,
	MERIT_TYPED = 4,
	MERIT_SIZED = 8, /* without it, the symbol ends at the next one or after `size` */
};

struct symbol_entry {
	uint64_t start;
	const char *name; /* someone else owns it */
	uint32_t size;
	uint32_t merit : 4, order : 26;
	uint32_t has_aliases : 1; /* other names had the same start */
	uint32_t is_nested : 1;   /* an earlier symbol reaches past its start */
};

/* The table's addresses in equal parts, about one for each entry, which shorten sorts and searches.
 */
struct address_slices {
	uint64_t base;
	unsigned shift;
	size_t count;
	uint32_t *firsts; /* each one's first entry, and the end; NULL if memory was short */
};

/* All zeros is an empty table. */
struct symbol_table {
	VEC(struct symbol_entry) entries;
	struct address_slices slices;
	uint64_t reach; /* no symbol holds a higher address */
};

enum alias_rule {
	ALIAS_BEST, /* by merit, then the fewest leading underscores, then the longest */
	ALIAS_LAST,
};

MUST_CHECK struct tacho_error *symbol_table_add(struct symbol_table *table, const char *name,
						uint64_t start, uint64_t size, unsigned merit);
/* Readies the table for searching, and leaves one name for each address: the one perf prints. */
void symbol_table_finish(struct symbol_table *table, enum alias_rule rule);
const struct symbol_entry *symbol_table_find(const struct symbol_table *table, uint64_t address);
/* Before the table is finished, every alias is still there. */
const struct symbol_entry *symbol_table_named(const struct symbol_table *table, const char *name);
void symbol_table_free(struct symbol_table *table);
