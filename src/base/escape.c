#include "base/escape.h"

#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

/* The length of the printable character at text, or 0 for a control character or a bad byte. */
static size_t printable_length(const char *text)
{
	unsigned char first = (unsigned char)text[0];

	if (first < 0x80)
		return first >= ' ' && first != 0x7f;
	bool c1_control = first == 0xc2 && (unsigned char)text[1] < 0xa0;
	return c1_control ? 0 : utf8_length(text);
}

static inline const char *skip_plain_ascii(const char *text)
{
	while ((unsigned char)(*text - ' ') < 0x7f - ' ')
		text++;
	return text;
}

/* Copies up to the end, a character that is not printable or one in `special`; returns that. */
static const char *copy_printable(struct out *out, const char *text, const char *special)
{
	const char *start = text;

	text = *special ? text : skip_plain_ascii(text);
	for (size_t length; (length = printable_length(text)); text += length)
		if (*special && strchr(special, *text))
			break;
	out_bytes(out, start, (size_t)(text - start));
	return text;
}

static void out_byte_escape(struct out *out, char byte)
{
	out_printf(out, "\\x%02x", (unsigned char)byte);
}

bool is_plain_ascii(const char *text)
{
	return !*skip_plain_ascii(text);
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Of a valid character of several bytes, whatever the program's own locale is. */
static size_t columns_of(const char *text, size_t length)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	wchar_t code = (unsigned char)*text & 0x7f >> length;

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (text[i] & 0x3f);
	pthread_once(&once, load_utf8_locale);
	locale_t before = uselocale(utf8_locale);
	int columns = wcwidth(code);

	uselocale(before);
	return columns < 0 ? 1 : (size_t)columns;
}

size_t terminal_text_fit(const char *text, size_t room, size_t *width)
{
	size_t end = *width = MIN((size_t)(skip_plain_ascii(text) - text), room);

	while (text[end]) {
		size_t length = printable_length(text + end);
		size_t columns = length > 1 ? columns_of(text + end, length)
				 : length   ? 1
					    : strlen("\\xNN");

		if (columns > room - *width)
			break;
		*width += columns;
		end += MAX(length, 1);
	}
	return end;
}

size_t terminal_text_width(const char *text)
{
	size_t width;

	terminal_text_fit(text, SIZE_MAX, &width);
	return width;
}

void out_terminal_text(struct out *out, const char *text, int width)
{
	long length = width ? (long)terminal_text_width(text) : 0;

	out_repeat(out, ' ', width - length);
	while (*(text = copy_printable(out, text, "")))
		out_byte_escape(out, *text++);
	out_repeat(out, ' ', -width - length);
}

void out_terminal_lines(struct out *out, const char *text)
{
	for (; *(text = copy_printable(out, text, "")); text++)
		if (*text == '\n' || *text == '\t')
			out_char(out, *text);
		else
			out_byte_escape(out, *text);
}

void out_json_string(struct out *out, const char *text)
{
	out_char(out, '"');
	for (; *(text = copy_printable(out, text, "\"\\<")); text++) {
		size_t length = utf8_length(text);
		bool opens_markup = *text == '<' && (text[1] == '/' || text[1] == '!');

		if (*text == '"' || *text == '\\') {
			out_printf(out, "\\%c", *text);
		} else if (*text == '<' && !opens_markup) {
			out_char(out, '<');
		} else {
			/* A C1 control's second byte is its code point. */
			text += length == 2;
			out_printf(out, "\\u%04x", length ? (unsigned char)*text : 0xfffd);
		}
	}
	out_char(out, '"');
}

void out_csv_field(struct out *out, const char *text, const char *separator)
{
	bool quoted = (*separator && strstr(text, separator)) || strpbrk(text, "\"\r\n");

	out_repeat(out, '"', quoted);
	for (; *(text = copy_printable(out, text, "\"")); text++)
		if (*text == '"')
			out_text(out, "\"\"");
		else
			out_byte_escape(out, *text);
	out_repeat(out, '"', quoted);
}

void out_markup_text(struct out *out, const char *text)
{
	for (; *(text = copy_printable(out, text, "<>&\"'")); text++)
		if (printable_length(text))
			out_printf(out, "&#%d;", *text);
		else
			out_byte_escape(out, *text);
}

void out_shell_word(struct out *out, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
	bool quoted = !*text || text[strspn(text, plain)];

	out_repeat(out, '\'', quoted);
	for (; *(text = copy_printable(out, text, "'")); text++)
		if (*text == '\'')
			out_text(out, "'\\''");
		else
			out_printf(out, "'$'\\x%02x''", (unsigned char)*text);
	out_repeat(out, '\'', quoted);
}
