/* Growable arrays of any type. All zeros is an empty one. */
#pragma once

#include "base/error.h"

#define VEC(type)                        \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
	}

/* Makes room for `extra` more items. Evaluates to an error, or NULL. */
#define VEC_RESERVE(vec, extra)                                                     \
	((vec)->capacity - (vec)->count >= (size_t)(extra) && (vec)->items          \
		 ? NULL                                                             \
		 : vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count, (extra), \
			    sizeof(*(vec)->items)))

/* Appends an item. Evaluates to an error, or NULL. */
#define VEC_PUSH(vec, ...)                                          \
	__extension__({                                             \
		struct tacho_error *no_room_ = VEC_RESERVE(vec, 1); \
		if (!no_room_) {                                    \
			(vec)->items[(vec)->count] = (__VA_ARGS__); \
			(vec)->count++;                             \
		}                                                   \
		no_room_;                                           \
	})

/* Lengthens the vector with zeroed items, if it is shorter. Evaluates to an error, or NULL. */
#define VEC_EXTEND_TO(vec, wanted)                                                      \
	((vec)->count >= (size_t)(wanted)                                               \
		 ? NULL                                                                 \
		 : vec_extend(&(vec)->items, &(vec)->capacity, &(vec)->count, (wanted), \
			      sizeof(*(vec)->items)))

/* Declares `item` as a pointer to each item in turn. */
#define VEC_FOREACH(item, vec)                                 \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Frees a local vector's array; the array is its first member. */
#define AUTO_VEC AUTO_FREE

MUST_CHECK struct tacho_error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra,
					size_t item_size);
MUST_CHECK struct tacho_error *vec_extend(void *items, size_t *capacity, size_t *count,
					  size_t wanted, size_t item_size);

/* Strings that someone else owns. */
typedef VEC(const char *) string_vec;
typedef VEC(int) int_vec;
typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
