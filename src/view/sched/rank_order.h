/* Ordering rows by the numbers that the user names, highest first. */
#pragma once

#include "base/vec.h"

enum { RANK_LIMIT = 8 };

/* A row starts with one. It has a number for each name, and then the row's place, for ties. */
struct ranks {
	uint64_t of[RANK_LIMIT];
	uint64_t place;
};

/* Indexes of names, the deciding one first. */
struct rank_order {
	uint8_t keys[RANK_LIMIT];
	size_t count;
};

/* The text is a list of some of the names, which end with NULL. It replaces what the order was. */
MUST_CHECK struct tacho_error *rank_order_parse(const char *text, const char *const *names,
						struct rank_order *order);
/* Ranks that the order does not name decide last, the first of them first. */
void rank_rows(void *rows, size_t count, size_t size, struct rank_order order);
#define RANK_ROWS(vec, order) rank_rows((vec)->items, (vec)->count, sizeof(*(vec)->items), order)
