/*
 * A unit's lines, with each sequence of them kept apart. libdw merges the sequences, and so mixes
 * the lines of code that the linker dropped or folded into those of the code that stayed.
 */
#pragma once

#include "debuginfo/range_index.h"
#include "object/scanner.h"

struct line_row {
	uint64_t address;
	uint32_t file, line; /* the file is numbered as for dwarf_filesrc */
};

struct line_sequence {
	size_t first_row, row_count;
};

/* All zeros is an empty table. */
struct line_table {
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
	range_index by_address; /* to sequences */
};

/* The scanner is at the unit's header in .debug_line. What follows any damage is left out. */
MUST_CHECK struct tacho_error *line_table_read(struct line_table *table,
					       struct byte_scanner program);

/*
 * NULL if no row covers the address. Where several sequences do, it takes the one with a line
 * soonest after the declaration, of which only the file and line are used.
 */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       struct line_row declaration);
void line_table_free(struct line_table *table);
