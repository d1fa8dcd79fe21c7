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
	uint64_t time; /* from which it holds; 0: always */
	size_t order;
};

/*
 * A segment tree. The entries' starts and ends cut the addresses into spans, which are its leaves,
 * and an entry is listed in the few nodes that together cover its spans.
 */
struct jit_index {
	u64_vec bounds;
	u32_vec first_listed;     /* by node, and one more */
	u32_vec listed;           /* indexes of entries, ascending in each node */
	VEC(bool) has_many_names; /* by node */
	size_t entry_count;
};

/* All zeros is an empty table. */
struct jit_table {
	VEC(struct jit_entry) entries; /* those in the index are sorted by time */
	struct jit_index index;
	struct arena arena;
};

/* The function and its name are copied. One with no name or an absurd size is skipped. */
MUST_CHECK struct tacho_error *jit_table_add(struct jit_table *table,
					     const struct jit_function *function, uint64_t time);
/* Makes what was added known to the two searches. The readers below do it. */
MUST_CHECK struct tacho_error *jit_table_index(struct jit_table *table);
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
