#include "base/vec.h"

#include "base/pages.h"

#include <string.h>

struct tacho_error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra,
			     size_t item_size)
{
	void *array;

	if (extra > SIZE_MAX / 2 - count)
		return error_no_memory();
	size_t wanted =
		MAX(count + extra, is_kept_tight(count) ? 1 : MAX(*capacity + *capacity / 2, 8));
	memcpy(&array, items, sizeof(array));
	TRY_ALLOC(array = reallocarray(array, wanted, item_size));
	pages_prefer_huge(array, wanted * item_size);
	memcpy(items, &array, sizeof(array));
	*capacity = wanted;
	return NULL;
}

struct tacho_error *vec_extend(void *items, size_t *capacity, size_t *count, size_t wanted,
			       size_t item_size)
{
	char *array;

	if (wanted > *capacity)
		TRY(vec_grow(items, capacity, *count, wanted - *count, item_size));
	memcpy(&array, items, sizeof(array));
	memset(array + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return NULL;
}
