/* Compiled code by address and time, and the two formats in which runtimes announce it. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"
#include "symbol/symbolizer.h"

#define JIT_FILE_LIMIT (UINT64_C(4) << 30)
enum { JIT_NAME_LIMIT = 8192 };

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

/* The name is copied. */
MUST_CHECK struct tacho_error *jit_table_add(struct jit_table *table, const char *name,
					     size_t name_length, uint64_t start, uint64_t size,
					     uint64_t time);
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
	bool swapped;
	bool foreign_clock; /* the times are not CLOCK_MONOTONIC's */
	struct map loaded;  /* from a function's index to its place in `functions` */
	VEC(const struct symbol *) functions;
};

/* Reads the whole records that were added since the last call. It stops at damage. */
MUST_CHECK struct tacho_error *jitdump_read(int fd, struct jitdump_reader *reader,
					    struct jit_table *table);
void jitdump_reader_free(struct jitdump_reader *reader);
