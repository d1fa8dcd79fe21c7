#include "base/text.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

char *text_vformat(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

static char ascii_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
}

bool text_equal_nocase(const char *a, const char *b)
{
	for (; *a && ascii_lower(*a) == ascii_lower(*b); a++)
		b++;
	return *a == *b;
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *text_trim(char *text)
{
	static const char blanks[] = " \t\r\n";

	text += strspn(text, blanks);
	for (size_t length = strlen(text); length && strchr(blanks, text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

char *text_next_line(char **cursor)
{
	char *line = *cursor, *end = strchrnul(line, '\n');

	if (!*line)
		return NULL;
	*cursor = *end ? end + 1 : end;
	end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
	return line;
}

struct tacho_error *text_split(struct arena *arena, const char *text, const char *separators,
			       string_vec *parts)
{
	char *rest = arena_string(arena, text);

	TRY_ALLOC(rest);
	while (rest) {
		const char *part = text_trim(strsep(&rest, separators));

		if (*part)
			TRY(VEC_PUSH(parts, part));
	}
	return NULL;
}

/* Returns the first byte after the number, or NULL if there is none or it overflows. */
static const char *scan_u64(const char *text, uint64_t *value)
{
	static const char digits[] = "0123456789abcdef";
	unsigned base = text[0] == '0' && ascii_lower(text[1]) == 'x' ? 16 : 10;
	const char *start = text + (base == 16 ? 2 : 0), *digit;

	*value = 0;
	for (text = start; (digit = memchr(digits, ascii_lower(*text), base)); text++)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit - digits, value))
			return NULL;
	return text > start ? text : NULL;
}

bool parse_u64(const char *text, uint64_t *value)
{
	uint64_t number;
	const char *end = scan_u64(text, &number);

	if (!end || *end)
		return false;
	*value = number;
	return true;
}

bool parse_int(const char *text, int *value)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	if (!parse_u64(text + negative, &magnitude) || magnitude > INT_MAX)
		return false;
	*value = negative ? -(int)magnitude : (int)magnitude;
	return true;
}

double scan_double(const char *text, char **end)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);

	if (!plain)
		return strtod(text, end);
	double value = strtod_l(text, end, plain);
	freelocale(plain);
	return value;
}

bool parse_double(const char *text, double *value)
{
	char *end;
	double number = scan_double(text, &end);

	if (end == text || *end || !isfinite(number))
		return false;
	*value = number;
	return true;
}

char *path_with_suffix(const char *path, const char *suffix)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return text_format("%.*s%s", (int)length, path, suffix);
}

bool parse_duration(const char *text, uint64_t *value)
{
	static const double seconds[] = {1, 60, 3600, 86400};
	static const char units[] = "smhd";
	double total = 0;

	for (char *end; *text; text = end + 1) {
		double number = scan_double(text, &end);
		const char *unit = *end && end > text ? strchr(units, *end) : NULL;

		if (!unit || !(number >= 0 && number < 1e5))
			return false;
		total += number * seconds[unit - units];
	}
	if (!(total > 0 && total < 1e10))
		return false;
	*value = (uint64_t)(total * NS_PER_SECOND);
	return true;
}

bool parse_size(const char *text, uint64_t *value)
{
	static const char units[] = "bkmgt";
	uint64_t number;
	const char *end = scan_u64(text, &number);
	const char *unit = !end ? NULL : *end ? strchr(units, ascii_lower(*end++)) : units;

	if (!unit)
		return false;
	if (*end &&
	    (unit == units || (!text_equal_nocase(end, "b") && !text_equal_nocase(end, "ib"))))
		return false;
	unsigned shift = 10 * (unsigned)(unit - units);
	if (number > UINT64_MAX >> shift)
		return false;
	*value = number << shift;
	return true;
}

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

struct tacho_error *parse_number_list(const char *text, int_vec *numbers)
{
	size_t kept = 0;

	for (const char *next = text; *next; next += *next == ',') {
		uint64_t first, last;

		next = scan_u64(next, &first);
		last = first;
		if (next && *next == '-')
			next = scan_u64(next + 1, &last);
		if (!next || (*next && *next != ',') || last < first || last > INT_MAX)
			return error_hint(
				error_new("'%s' is not a list of numbers", text),
				"write numbers and ranges with commas between them, as in 0-3,8");
		if (numbers->count + (last - first) >= NUMBER_LIST_LIMIT)
			return error_new("the list '%s' has more than %d numbers", text,
					 NUMBER_LIST_LIMIT);
		while (first <= last)
			TRY(VEC_PUSH(numbers, (int)first++));
	}
	VEC_SORT(numbers, compare_ints);
	VEC_FOREACH(number, numbers)
		if (!kept || numbers->items[kept - 1] != *number)
			numbers->items[kept++] = *number;
	numbers->count = kept;
	return NULL;
}

size_t utf8_length(const char *text)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}
