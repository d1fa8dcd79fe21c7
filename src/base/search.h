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
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size + key_offset) <=
		    key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
