/* Bounded reading of bytes in either byte order. Past the end it yields zeros and sets `overrun`.
 */
#pragma once

#include "base/perf_abi.h"

#include <string.h>

struct cursor {
	const char *next, *end;
	bool swapped, overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	return (struct cursor){.next = bytes,
			       .end = (const char *)bytes + size,
			       .swapped = swapped,
			       .overrun = false};
}

/* What follows the header of a record that is in this machine's order. */
static inline struct cursor record_body(const struct perf_event_header *header)
{
	return cursor_over(header + 1, header->size - sizeof(*header), false);
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->next);
}

/* Skips `count` items, and returns the first or NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	if (UNLIKELY(__builtin_mul_overflow(count, item_size, &size) ||
		     size > cursor_left(cursor))) {
		cursor->next = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	cursor->next += size;
	return cursor->next - size;
}

static inline void cursor_copy(struct cursor *cursor, void *value, size_t size)
{
	const void *bytes = cursor_take(cursor, 1, size);

	if (bytes)
		memcpy(value, bytes, size);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value = 0;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value = 0;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value = 0;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? __builtin_bswap64(value) : value;
}

/* A string that ends in a zero byte before the end, or else "". */
static inline const char *cursor_text(struct cursor *cursor)
{
	const char *text = cursor_take(cursor, strnlen(cursor->next, cursor_left(cursor)) + 1, 1);

	return text ? text : "";
}
