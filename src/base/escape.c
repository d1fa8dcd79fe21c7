#include "base/escape.h"

#include "base/text.h"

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

size_t terminal_text_width(const char *text)
{
	const char *start = text;
	size_t width = (size_t)((text = skip_plain_ascii(text)) - start);

	while (*text) {
		size_t length = printable_length(text);

		width += length ? 1 : strlen("\\xNN");
		text += MAX(length, 1);
	}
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
