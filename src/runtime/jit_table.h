/* Compiled code by address and time, and the two formats in which runtimes announce it. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"
#include "object/symbol_table.h"

#define JIT_FILE_LIMIT (UINT64_C(4) << 30)
enum { JIT_NAME_LIMIT = 8192 };

/* Every symbol of a table is the first member of one of these. */
struct jit_function {
	struct symbol symbol;
	uint64_t code_offset;          /* in the jitdump; 0 if there is none */
	const struct jit_table *table; /* set by jit_table_add() */
};

struct jit_entry {
	const struct symbol *symbol;
	uint64_t start;
	uint64_t time;  /* from which it holds; 0: always */
	uint64_t reach; /* the highest end of this and every earlier entry */
	size_t order;
};

/* All zeros is an empty table. */
struct jit_table {
	VEC(struct jit_entry) entries;
	size_t sorted;
	struct arena arena;
};

/* The function and its name are copied. One with no name or an absurd size is skipped. */
MUST_CHECK struct tacho_error *jit_table_add(struct jit_table *table,
					     const struct jit_function *function, uint64_t time);
/* The code that came last, by that time, to the address. */
const struct symbol *jit_table_find(struct jit_table *table, uint64_t address, uint64_t time);
/* For a sample whose time cannot be compared: NULL unless the address only ever had one name. */
const struct symbol *jit_table_find_unambiguous(struct jit_table *table, uint64_t address);
void jit_table_free(struct jit_table *table);

/*
 * Reads the whole lines of a perf-PID.map, each "START SIZE NAME", from *offset on, and moves that.
 * Other lines are skipped. A last line without its end is taken too unless the file `may_grow`.
 */
MUST_CHECK struct tacho_error *jit_map_read(int fd, bool may_grow, uint64_t *offset,
					    struct jit_table *table);

/* All zeros is the start of a file. */
struct jitdump_reader {
	uint64_t offset;
	uint64_t created_at;
	uint16_t machine;
	bool swapped;
	bool foreign_clock; /* the times are not CLOCK_MONOTONIC's */
	struct map loaded;  /* from a function's index to its place in `functions` */
	VEC(const struct jit_function *) functions;
};

/* Reads the whole records that were added since the last call. It stops at damage. */
MUST_CHECK struct tacho_error *jitdump_read(int fd, struct jitdump_reader *reader,
					    struct jit_table *table);
void jitdump_reader_free(struct jitdump_reader *reader);
