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

/* Writes backwards from `end`, and returns the first digit. */
static inline char *format_digits(char *end, uint64_t value, unsigned base)
{
	do
		*--end = "0123456789abcdef"[value % base];
	while (value /= base);
	return end;
}

void out_u64(struct out *out, uint64_t value, int width)
{
	char text[20], *end = text + sizeof(text), *start = format_digits(end, value, 10);

	write_padded(out, start, end - start, width);
}

void out_i64(struct out *out, int64_t value, int width)
{
	char text[21], *end = text + sizeof(text);
	char *start = format_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);

	if (value < 0)
		*--start = '-';
	write_padded(out, start, end - start, width);
}

void out_hex(struct out *out, uint64_t value, int width)
{
	char text[16], *end = text + sizeof(text), *start = format_digits(end, value, 16);

	write_padded(out, start, end - start, width);
}

void out_zero_padded(struct out *out, uint64_t value, int digits)
{
	char text[20], *end = text + sizeof(text), *start = format_digits(end, value, 10);

	out_repeat(out, '0', digits - (end - start));
	out_bytes(out, start, (size_t)(end - start));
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
