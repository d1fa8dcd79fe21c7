#include "debuginfo/range_index.h"

#include "base/search.h"

struct tacho_error *range_index_add(range_index *index, uint64_t start, uint64_t end, size_t value)
{
	return start > 1 && start < end ? VEC_PUSH(index, (struct range){.start = start,
									 .end = end,
									 .value = (uint32_t)value})
					: NULL;
}

static int compare_outer_first(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->value, b->value);
}

/* Goes outwards from a range, which is counted from one, until one reaches past the address. */
static size_t first_reaching(const range_index *index, size_t number, uint64_t address)
{
	while (number && index->items[number - 1].end <= address)
		number = index->items[number - 1].enclosing;
	return number;
}

void range_index_finish(range_index *index)
{
	VEC_SORT(index, compare_outer_first);
	for (size_t i = 0; i < index->count; i++)
		index->items[i].enclosing =
			(uint32_t)first_reaching(index, i, index->items[i].start);
}

const struct range *range_index_find(const range_index *index, uint64_t address)
{
	size_t number = COUNT_UP_TO(index->items, index->count, start, address);

	number = first_reaching(index, number, address);
	return number ? &index->items[number - 1] : NULL;
}

const struct range *range_index_next(const range_index *index, const struct range *inner,
				     uint64_t address)
{
	size_t number = first_reaching(index, inner->enclosing, address);

	return number ? &index->items[number - 1] : NULL;
}
