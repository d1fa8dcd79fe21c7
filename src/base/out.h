/*
 * Buffered output to a descriptor, or a string that grows in memory. The first failure sticks and
 * later writes do nothing, so only out_flush() needs checking. Numbers ignore the locale.
 */
#pragma once

#include "base/error.h"

#include <string.h>

struct out {
	int fd;           /* -1: keep everything in memory */
	const char *name; /* for messages; may be NULL */
	char *bytes;
	size_t length, capacity;
	int failure;  /* an errno */
	bool colours; /* tables may colour what they write to it */
};

#define OUT_MEMORY ((struct out){.fd = -1})
#define OUT_FD(descriptor, label) ((struct out){.fd = (descriptor), .name = (label)})
#define AUTO_OUT AUTO(out_free)

void out_bytes_slow(struct out *out, const void *bytes, size_t size);

static inline void out_bytes(struct out *out, const void *bytes, size_t size)
{
	if (UNLIKELY(size >= out->capacity - out->length)) {
		out_bytes_slow(out, bytes, size);
		return;
	}
	memcpy(out->bytes + out->length, bytes, size);
	out->length += size;
}

static inline void out_char(struct out *out, char c)
{
	out_bytes(out, &c, 1);
}

static inline void out_text(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

/* Not for floating point in output that programs read: use out_fixed. */
void out_printf(struct out *out, const char *format, ...) PRINTF_LIKE(2);
/* Does nothing for a count below one. */
void out_repeat(struct out *out, char c, long count);

/* A positive width pads on the left and a negative one on the right, as in printf. */
void out_padded(struct out *out, const char *text, int width);
void out_u64(struct out *out, uint64_t value, int width);
void out_i64(struct out *out, int64_t value, int width);
void out_hex(struct out *out, uint64_t value, int width);
void out_zero_padded(struct out *out, uint64_t value, int digits);
/* As 0x and sixteen digits. */
void out_full_hex(struct out *out, uint64_t value);
void out_fixed(struct out *out, double value, int width, int decimals);
/* As "12.34%", and much faster than out_fixed. */
void out_percent(struct out *out, double percent);
/* With up to `digits` significant digits, as %g. */
void out_significant(struct out *out, double value, int digits);

/* Writes what is buffered, and returns the first failure so far. */
MUST_CHECK struct tacho_error *out_flush(struct out *out);
/* A memory buffer's text, valid until the next write. Set length to 0 to reuse the buffer. */
const char *out_string(struct out *out);
/* Neither flushes nor closes the descriptor. */
void out_free(struct out *out);
