/* Looks up every function that a JIT file announced. */
#pragma once

#include "fuzz.h"

#include "runtime/jit_table.h"

static inline void look_up_all(struct jit_table *table)
{
	for (size_t i = 0; i < table->entries.count; i++) {
		struct jit_entry entry = table->entries.items[i];
		const struct symbol *found = jit_table_find(table, entry.start, entry.time);

		REQUIRE(found && *found->name && entry.start - found->start < found->size);
		jit_table_find_unambiguous(table, entry.start);
	}
}
