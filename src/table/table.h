/* Rows of typed cells. Text, CSV, JSON and the terminal each draw any table. */
#pragma once

#include "base/arena.h"
#include "base/out.h"

#include <math.h>

enum cell_kind {
	CELL_NONE,    /* does not apply: blank, and left out of JSON */
	CELL_UNKNOWN, /* "-", and null */
	CELL_TEXT,
	CELL_COUNT,
	CELL_INTEGER,
	CELL_ADDRESS,
	CELL_FLAG,
	CELL_NUMBER,
	CELL_PERCENT,
	CELL_TABLE, /* the row's children: lines below it, or a member in JSON */
};

struct cell {
	enum cell_kind kind;
	int decimals; /* of a CELL_NUMBER, for people */
	union {
		const char *text;
		uint64_t count; /* also an address or a flag */
		int64_t integer;
		double number;
		const struct table *table;
	};
	const char *suffix; /* follows it for people; may be NULL */
	const char *shown;  /* what people see in place of the value; may be NULL */
};

#define NO_CELL ((struct cell){0})
#define COUNT_CELL(...) ((struct cell){.kind = CELL_COUNT, .count = __VA_ARGS__})
#define INTEGER_CELL(...) ((struct cell){.kind = CELL_INTEGER, .integer = __VA_ARGS__})
#define ADDRESS_CELL(...) ((struct cell){.kind = CELL_ADDRESS, .count = __VA_ARGS__})
#define FLAG_CELL(...) ((struct cell){.kind = CELL_FLAG, .count = __VA_ARGS__})
#define TABLE_CELL(...) ((struct cell){.kind = CELL_TABLE, .table = __VA_ARGS__})
/* A NULL text, and a number that is NAN, are unknown. */
#define TEXT_CELL(...) ((struct cell){.kind = CELL_TEXT, .text = __VA_ARGS__})
#define NUMBER_CELL(...) ((struct cell){.kind = CELL_NUMBER, .number = __VA_ARGS__})
#define PERCENT_CELL(...) ((struct cell){.kind = CELL_PERCENT, .number = __VA_ARGS__})

struct table_column {
	const char *name;   /* in JSON; NULL: only for people */
	const char *header; /* NULL: only for programs */
	int width;          /* the least; a negative one aligns to the left */
	int gap;            /* the spaces before it */
	bool fits_cells;    /* it grows to the widest cell, and not only to its header */
	bool repeats;       /* see table.identify */
	bool shares_header; /* with the column before it */
	const char *group;  /* a second header, over this column and those before that have it */
};

/* What a cell's texts and children may be made in. It is emptied for each cell. */
struct cell_scratch {
	struct out text;
	struct arena arena;
};

/* In JSON: an array of objects, an array of each row's first cell, or the first row's object. */
enum table_shape { TABLE_OF_ROWS, TABLE_OF_VALUES, TABLE_OF_ONE_ROW };

struct table {
	const struct table_column *columns;
	size_t column_count, row_count;
	enum table_shape shape;
	/* Works a cell out when it is drawn. NULL: table_add has stored them. */
	struct tacho_error *(*cell)(const struct table *table, size_t row, size_t column,
				    struct cell_scratch *scratch, struct cell *cell);
	/* May be NULL. Numbers a row's cells in the columns that `repeat`: equal numbers, equal
	 * cells. */
	void (*identify)(const struct table *table, size_t row, uint64_t *ids);
	const void *context;
	bool is_thread_safe; /* several threads may call `cell` at once */

	struct arena *arena;
	struct cell *cells;
	size_t row_capacity;
};

/* An empty table that lives in the arena, as its columns must. NULL when memory runs out. */
struct table *table_new(struct arena *arena, const struct table_column *columns, size_t count);
#define TABLE_NEW(arena, columns) table_new(arena, columns, ARRAY_SIZE(columns))

struct table *table_of_values(struct arena *arena);

/*
 * Stores a row, with copies of its texts; missing cells are CELL_NONE. It fails if the arena ever
 * has, so the table and the cells may come from there unchecked.
 */
MUST_CHECK struct tacho_error *table_add(struct table *table, const struct cell *cells,
					 size_t count);
#define TABLE_ADD(table, ...)                                \
	table_add(table, (const struct cell[]){__VA_ARGS__}, \
		  ARRAY_SIZE(((const struct cell[]){__VA_ARGS__})))

#define CELL_SCRATCH ((struct cell_scratch){.text = OUT_MEMORY})
void cell_scratch_free(struct cell_scratch *scratch);

/* The cell is valid until the scratch is used again. */
MUST_CHECK struct tacho_error *table_cell(const struct table *table, size_t row, size_t column,
					  struct cell_scratch *scratch, struct cell *cell);
/* What people see of a cell, neither padded nor escaped. It may be in the cell's scratch. */
const char *cell_text(const struct cell *cell, struct cell_scratch *scratch);

/* The stored table that people see below a row, or NULL. Its column's header is "". */
const struct table *table_children(const struct table *table, size_t row);
bool table_has_headers(const struct table *table);

static inline double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}
