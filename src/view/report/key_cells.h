/* The text of a table's key columns. Most values come again and again, so recent ones are kept. */
#pragma once

#include "profile/histogram.h"

enum { CELL_CACHE_SIZE = 1024, CELL_TEXT_SIZE = 48 };

struct key_cell {
	uint64_t value;
	uint8_t length; /* 0: unused */
	char text[CELL_TEXT_SIZE];
};

/* Set the histogram and `scratch` to OUT_MEMORY, and zero the rest. It is for one thread. */
struct key_cells {
	const struct histogram *histogram;
	struct out scratch;
	struct key_cell cache[SORT_KEY_LIMIT][CELL_CACHE_SIZE];
};

/* `key` is a place among the histogram's. Both count the text as it is once escaped. */
size_t key_cell_width(struct key_cells *cells, size_t key, uint64_t value);
void key_cell_print(struct key_cells *cells, size_t key, uint64_t value, int width,
		    struct out *out);
