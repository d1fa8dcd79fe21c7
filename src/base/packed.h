/* Numbers in as few bytes as they need, seven bits to a byte, for tables with millions of keys. */
#pragma once

#include "base/common.h"

enum { PACKED_NUMBER_LIMIT = 10 };

/* Each returns where the next number goes or lies. */
static inline uint8_t *pack_number(uint8_t *next, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*next++ = (uint8_t)(number | 0x80);
	*next++ = (uint8_t)number;
	return next;
}

static inline const uint8_t *unpack_number(const uint8_t *next, uint64_t *number)
{
	uint64_t value = *next & 0x7f;

	for (unsigned shift = 7; *next++ & 0x80; shift += 7)
		value |= (uint64_t)(*next & 0x7f) << shift;
	*number = value;
	return next;
}

static inline const uint8_t *skip_numbers(const uint8_t *next, size_t count)
{
	for (; count; next++)
		count -= *next < 0x80;
	return next;
}

static inline uint64_t packed_number_at(const uint8_t *numbers, size_t index)
{
	uint64_t number;

	unpack_number(skip_numbers(numbers, index), &number);
	return number;
}

static inline void unpack_numbers(const uint8_t *next, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		next = unpack_number(next, &numbers[i]);
}
