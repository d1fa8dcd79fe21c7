/* Go's own table of functions, lines and inlined calls, which stripping leaves. Go 1.18 and later.
 */
#pragma once

#include "debuginfo/source.h"
#include "object/elf_file.h"
#include "object/symbol_table.h"

struct go_table;

/* *table is NULL if the file has none. The file must outlive it, and the caller frees it. */
MUST_CHECK struct tacho_error *go_table_find(const struct elf_file *file, struct go_table **table);

/* Names point into the file. */
MUST_CHECK struct tacho_error *go_table_read_symbols(const struct go_table *table,
						     struct symbol_table *symbols);

/* As source_find. Returns the count of frames. */
size_t go_table_source(const struct go_table *table, uint64_t address,
		       struct source_frame frames[INLINE_DEPTH_LIMIT]);
