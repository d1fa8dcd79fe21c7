/* Bounded reading of the numbers in a file. Past the end they are 0, and `failed` is set. */
#pragma once

#include "base/common.h"

#include <string.h>

struct bytes {
	const uint8_t *start;
	size_t size;
};

struct byte_scanner {
	struct bytes bytes;
	uint64_t at;
	bool big_endian, failed;
};

static inline struct bytes bytes_after(struct bytes bytes, uint64_t count)
{
	return count < bytes.size
		       ? (struct bytes){.start = bytes.start + count, .size = bytes.size - count}
		       : (struct bytes){0};
}

/* Empty unless all of it is there. */
static inline struct bytes bytes_part(struct bytes bytes, uint64_t offset, uint64_t size)
{
	bytes = bytes_after(bytes, offset);
	return size <= bytes.size ? (struct bytes){.start = bytes.start, .size = size}
				  : (struct bytes){0};
}

/* NULL unless the string ends among the bytes. */
static inline const char *string_at(struct bytes bytes, uint64_t offset)
{
	bytes = bytes_after(bytes, offset);
	return bytes.size && memchr(bytes.start, 0, bytes.size) ? (const char *)bytes.start : NULL;
}

static inline uint64_t scan_fixed(struct byte_scanner *scanner, size_t size)
{
	uint64_t value = 0;

	if (scanner->at >= scanner->bytes.size || size > scanner->bytes.size - scanner->at) {
		scanner->failed = true;
		return 0;
	}
	for (size_t i = 0; i < size; i++)
		value = value << 8 |
			scanner->bytes
				.start[scanner->at + (scanner->big_endian ? i : size - 1 - i)];
	scanner->at += size;
	return value;
}

/* The two's complement of a number with this many bits, 1 to 64. */
static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);

	return (value ^ sign) - sign;
}

static inline uint64_t scan_leb(struct byte_scanner *scanner, bool is_signed)
{
	uint64_t value = 0, byte = 0x80;
	unsigned shift = 0;

	for (; shift < 64 && byte & 0x80; shift += 7) {
		byte = scan_fixed(scanner, 1);
		value |= (byte & 0x7f) << shift;
	}
	return is_signed && shift < 64 ? sign_extend(value, shift) : value;
}

static inline uint64_t scan_uleb(struct byte_scanner *scanner)
{
	return scan_leb(scanner, false);
}

/* A little-endian one. */
static inline uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size)
{
	return scan_fixed(&(struct byte_scanner){.bytes = bytes, .at = offset}, size);
}
