#include "table/distribution.h"

enum { SMALL_LIMIT = 2048 };

struct tacho_error *distribution_add(struct distribution *distribution, uint64_t value)
{
	if (value < SMALL_LIMIT && distribution->count >= SMALL_LIMIT) {
		TRY(VEC_EXTEND_TO(&distribution->small, SMALL_LIMIT));
		ASSUME(distribution->small.items);
		distribution->small.items[value]++;
	} else {
		TRY(VEC_PUSH(&distribution->others, value));
		distribution->is_sorted = false;
	}
	distribution->count++;
	distribution->sum += value;
	distribution->most = MAX(distribution->most, value);
	return NULL;
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t distribution_percentile(struct distribution *distribution, unsigned percent)
{
	uint64_t rank = MAX((distribution->count * percent + 99) / 100, 1), small = 0;
	const u64_vec *others = &distribution->others;
	size_t taken = 0;

	if (!distribution->is_sorted)
		VEC_SORT(&distribution->others, compare_values);
	distribution->is_sorted = true;
	for (uint64_t value = 0; value < distribution->small.count; value++) {
		while (taken < others->count && others->items[taken] == value)
			taken++;
		if ((small += distribution->small.items[value]) + taken >= rank)
			return value;
	}
	return distribution->count ? others->items[rank - small - 1] : 0;
}

void distribution_free(struct distribution *distribution)
{
	VEC_FREE(&distribution->small);
	VEC_FREE(&distribution->others);
}
