/* Binary search in an array of structs. */
#pragma once

#include "base/common.h"

/* How many of the items, which are sorted by a uint64_t member, have it at or below the key. */
#define COUNT_UP_TO(items, count, member, key)                                                   \
	count_keys_up_to(items, count, sizeof(*(items)), offsetof(__typeof__(*(items)), member), \
			 key)

static inline size_t count_keys_up_to(const void *items, size_t count, size_t item_size,
				      size_t key_offset, uint64_t key)
{
	const char *keys = count ? (const char *)items + key_offset : NULL;
	size_t low = 0;

	/* The comparisons cannot be predicted, so none is a branch, and both outcomes are fetched.
	 */
	while (count) {
		size_t half = count / 2;

		prefetch(keys + (low + half / 2) * item_size);
		prefetch(keys + (low + half + half / 2) * item_size);
		low += (count - half) &
		       -(size_t)(*(const uint64_t *)(keys + (low + half) * item_size) <= key);
		count = half;
	}
	return low;
}
