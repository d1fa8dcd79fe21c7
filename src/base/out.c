#include "base/out.h"

#include "base/file.h"
#include "base/text.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#define DESCRIPTOR_BUFFER_SIZE (64 * KIB)
/* The digits of DBL_MAX, with room for decimals. */
#define DOUBLE_TEXT_SIZE 400

static void write_through(struct out *out, const void *bytes, size_t size)
{
	if (!out->failure)
		out->failure = write_fully(out->fd, bytes, size);
}

void out_bytes_slow(struct out *out, const void *bytes, size_t size)
{
	size_t capacity = is_kept_tight(out->length) ? out->length + size + 1
						     : MAX(2 * (out->length + size), 128);

	if (out->fd >= 0) {
		write_through(out, out->bytes, out->length);
		out->length = 0;
		capacity = DESCRIPTOR_BUFFER_SIZE;
		if (size >= capacity) {
			write_through(out, bytes, size);
			return;
		}
	}
	if (out->failure || !size)
		return;
	if (capacity > out->capacity) {
		char *grown = realloc(out->bytes, capacity);

		if (!grown) {
			out->failure = ENOMEM;
			return;
		}
		out->bytes = grown;
		out->capacity = capacity;
	}
	memcpy(out->bytes + out->length, bytes, size);
	out->length += size;
}

void out_printf(struct out *out, const char *format, ...)
{
	char small[256];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(small, sizeof(small), format, arguments);
	va_end(arguments);
	if (length >= 0 && (size_t)length < sizeof(small)) {
		out_bytes(out, small, (size_t)length);
		return;
	}
	va_start(arguments, format);
	AUTO_FREE char *large = text_vformat(format, arguments);
	va_end(arguments);
	if (large)
		out_text(out, large);
	else if (!out->failure)
		out->failure = ENOMEM;
}

void out_repeat(struct out *out, char c, long count)
{
	char run[32];

	if (count > 0 && (size_t)count < out->capacity - out->length) {
		memset(out->bytes + out->length, c, (size_t)count);
		out->length += (size_t)count;
		return;
	}
	memset(run, c, sizeof(run));
	for (; count > 0; count -= (long)sizeof(run))
		out_bytes(out, run, MIN((size_t)count, sizeof(run)));
}

static void write_padded(struct out *out, const char *text, long length, int width)
{
	out_repeat(out, ' ', width - length);
	out_bytes(out, text, (size_t)length);
	out_repeat(out, ' ', -width - length);
}

void out_padded(struct out *out, const char *text, int width)
{
	write_padded(out, text, (long)strlen(text), width);
}

enum { NUMBER_ROOM = 32 };

static inline int count_digits(uint64_t value)
{
	int count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

static inline void write_digits(char *end, uint64_t value)
{
	static const char pairs[] =
		"0001020304050607080910111213141516171819202122232425262728293031323334353637383940"
		"4142434445464748495051525354555657585960616263646566676869707172737475767778798081"
		"828384858687888990919293949596979899";

	for (; value >= 100; value /= 100)
		memcpy(end -= 2, &pairs[2 * (value % 100)], 2);
	if (value >= 10)
		memcpy(end - 2, &pairs[2 * value], 2);
	else
		end[-1] = (char)('0' + value);
}

/* Numbers are written in place: reading back what was just stored byte by byte stalls the CPU. */
static inline bool fits_in_place(const struct out *out, int width)
{
	return width >= 0 && width <= NUMBER_ROOM && out->capacity - out->length > NUMBER_ROOM;
}

/* Splits a number below 10^8 into its digits all at once; the first is the lowest byte. */
static inline uint64_t eight_digits(uint64_t value)
{
	uint64_t halves = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
	uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (pairs - tens * 10) << 8;
}

static inline void write_decimal(struct out *out, uint64_t value, bool negative, char pad,
				 int width)
{
	if (value < 100000000 && !negative && width <= 16 && fits_in_place(out, width)) {
		uint64_t digits = eight_digits(value);
		int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8,
		    padding = MAX(width - 8 + zeros, 0);
		char *place = out->bytes + out->length;

		out->length += (size_t)(padding + 8 - zeros);
		digits = htole64((digits + '0' * UINT64_C(0x0101010101010101)) >> 8 * zeros);
		memset(place, pad, 16);
		memcpy(place + padding, &digits, sizeof(digits));
		return;
	}
	int length = count_digits(value) + negative;
	bool in_place = fits_in_place(out, width);
	char spare[NUMBER_ROOM], *start = in_place ? out->bytes + out->length : spare;
	int whole = in_place ? MAX(length, width) : length;

	memset(start, pad, NUMBER_ROOM);
	write_digits(start + whole, value);
	if (negative)
		start[whole - length] = '-';
	if (in_place) {
		out->length += (size_t)whole;
		return;
	}
	out_repeat(out, pad, width - length);
	write_padded(out, spare, length, MIN(width, 0));
}

void out_u64(struct out *out, uint64_t value, int width)
{
	write_decimal(out, value, false, ' ', width);
}

void out_i64(struct out *out, int64_t value, int width)
{
	write_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0, ' ', width);
}

void out_zero_padded(struct out *out, uint64_t value, int digits)
{
	write_decimal(out, value, false, '0', digits);
}

/* Spreads the eight nibbles over eight bytes, and makes digits of them all at once. */
static inline void write_eight_hex(char *place, uint64_t value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);

	value = (value & 0xffff0000) << 16 | (value & 0xffff);
	value = (value << 8 | value) & UINT64_C(0x00ff00ff00ff00ff);
	value = (value << 4 | value) & 0xf * ones;
	value = htobe64(value + '0' * ones + ((value + 6 * ones) >> 4 & ones) * ('a' - '0' - 10));
	memcpy(place, &value, sizeof(value));
}

void out_hex(struct out *out, uint64_t value, int width)
{
	int length = 16 - __builtin_clzll(value | 1) / 4;
	bool in_place = fits_in_place(out, width + 16) && width >= 0;
	char spare[NUMBER_ROOM], *start = in_place ? out->bytes + out->length : spare;
	int padding = in_place ? MAX(width - length, 0) : 0;

	memset(start, ' ', 16);
	value <<= 4 * (16 - length);
	write_eight_hex(start + padding, value >> 32);
	write_eight_hex(start + padding + 8, value);
	if (in_place)
		out->length += (size_t)(padding + length);
	else
		write_padded(out, spare, length, width);
}

void out_full_hex(struct out *out, uint64_t value)
{
	char digits[16];

	write_eight_hex(digits, value >> 32);
	write_eight_hex(digits + 8, value);
	out_bytes(out, "0x", 2);
	out_bytes(out, digits, sizeof(digits));
}

/* A program that links the library may have set a locale with another decimal mark. */
static void write_with_decimal_point(struct out *out, char *text, int width)
{
	char *mark = text + strspn(text, "-0123456789");
	char *decimals = mark + strcspn(mark, "0123456789");

	if (*decimals && *mark != 'e') {
		*mark = '.';
		memmove(mark + 1, decimals, strlen(decimals) + 1);
	}
	out_padded(out, text, width);
}

void out_fixed(struct out *out, double value, int width, int decimals)
{
	char text[DOUBLE_TEXT_SIZE];

	snprintf(text, sizeof(text), "%.*f", decimals, value);
	write_with_decimal_point(out, text, width);
}

void out_percent(struct out *out, double percent)
{
	if (percent >= 0 && percent < 1e9) {
		uint64_t hundredths = (uint64_t)llrint(percent * 100);

		out_u64(out, hundredths / 100, 0);
		out_char(out, '.');
		out_zero_padded(out, hundredths % 100, 2);
	} else {
		out_fixed(out, percent, 0, 2);
	}
	out_char(out, '%');
}

void out_significant(struct out *out, double value, int digits)
{
	char text[DOUBLE_TEXT_SIZE];

	snprintf(text, sizeof(text), "%.*g", digits, value);
	write_with_decimal_point(out, text, 0);
}

struct tacho_error *out_flush(struct out *out)
{
	if (out->fd >= 0) {
		write_through(out, out->bytes, out->length);
		out->length = 0;
	}
	if (out->failure == ENOMEM)
		return error_no_memory();
	if (out->failure)
		return error_from_errno(out->failure, "cannot write %s",
					out->name ? out->name : "the output");
	return NULL;
}

const char *out_string(struct out *out)
{
	if (!out->bytes)
		return "";
	out->bytes[out->length] = '\0';
	return out->bytes;
}

void out_free(struct out *out)
{
	free(out->bytes);
	*out = OUT_FD(out->fd, out->name);
}
