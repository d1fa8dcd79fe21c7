/* Address ranges that may lie inside each other, searched for the innermost. */
#pragma once

#include "base/vec.h"

struct range {
	uint64_t start, end;
	uint32_t value;
	uint32_t enclosing; /* the index of the next range outwards, plus one; or 0 */
};

typedef VEC(struct range) range_index;

/* Skips an empty range, and one at address 0 or 1, where linkers put the code that they dropped. */
MUST_CHECK struct tacho_error *range_index_add(range_index *index, uint64_t start, uint64_t end,
					       size_t value);
/* Of equal ranges, the one with the highest value counts as the innermost. */
void range_index_finish(range_index *index);
const struct range *range_index_find(const range_index *index, uint64_t address);
/* The next one outwards that holds the address too. */
const struct range *range_index_next(const range_index *index, const struct range *inner,
				     uint64_t address);

/* Declares `range_` as each one that holds the address, innermost first. */
#define FOREACH_RANGE_AT(range_, index, address)                                        \
	for (const struct range *(range_) = range_index_find(index, address); (range_); \
	     (range_) = range_index_next(index, range_, address))
