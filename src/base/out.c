#include "base/out.h"

#include "base/file.h"
#include "base/text.h"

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
	size_t capacity = MAX(2 * (out->length + size), 128);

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

/* A number is built backwards from the middle of a buffer that is already full of its padding. */
enum { NUMBER_ROOM = 24 };

struct number_text {
	char bytes[2 * NUMBER_ROOM];
	char *start;
};

static inline void format_number(struct number_text *text, uint64_t value, unsigned base, char pad)
{
	char *next = text->bytes + NUMBER_ROOM;

	memset(text->bytes, pad, sizeof(text->bytes));
	do
		*--next = "0123456789abcdef"[value % base];
	while (value /= base);
	text->start = next;
}

static inline void write_number(struct out *out, const struct number_text *text, int width)
{
	const char *end = text->bytes + NUMBER_ROOM;
	long length = end - text->start;

	if (UNLIKELY(width < 0 || width > NUMBER_ROOM ||
		     out->capacity - out->length <= NUMBER_ROOM)) {
		out_repeat(out, *end, width - length);
		write_padded(out, text->start, length, MIN(width, 0));
		return;
	}
	/* A copy of fixed size needs no call. */
	length = MAX(length, width);
	memcpy(out->bytes + out->length, end - length, NUMBER_ROOM);
	out->length += (size_t)length;
}

void out_u64(struct out *out, uint64_t value, int width)
{
	struct number_text text;

	format_number(&text, value, 10, ' ');
	write_number(out, &text, width);
}

void out_i64(struct out *out, int64_t value, int width)
{
	struct number_text text;

	format_number(&text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, ' ');
	if (value < 0)
		*--text.start = '-';
	write_number(out, &text, width);
}

void out_hex(struct out *out, uint64_t value, int width)
{
	struct number_text text;

	format_number(&text, value, 16, ' ');
	write_number(out, &text, width);
}

void out_zero_padded(struct out *out, uint64_t value, int digits)
{
	struct number_text text;

	format_number(&text, value, 10, '0');
	write_number(out, &text, digits);
}

void out_full_hex(struct out *out, uint64_t value)
{
	struct number_text text;

	out_text(out, "0x");
	format_number(&text, value, 16, '0');
	write_number(out, &text, 16);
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
