/* Strings and numbers as people type them. Nothing here depends on the locale. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdarg.h>
#include <string.h>

/* The caller frees the result, which is NULL when memory runs out. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);
char *text_vformat(const char *format, va_list arguments);

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);
bool text_equal_nocase(const char *a, const char *b);
const char *path_base_name(const char *path);
/* For a file beside it, even if it is a folder that ends in a slash. The caller frees the result.
 */
char *path_with_suffix(const char *path, const char *suffix);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

/* Ends the next line in place, without its LF or CRLF, and moves past it. NULL at the end. */
char *text_next_line(char **cursor);

/* Appends the trimmed, non-empty parts between any of the separators. */
MUST_CHECK struct tacho_error *text_split(struct arena *arena, const char *text,
					  const char *separators, string_vec *parts);

/* Each takes the whole text, and leaves *value alone on failure. Integers are decimal or 0x hex. */
bool parse_u64(const char *text, uint64_t *value);
bool parse_int(const char *text, int *value);
bool parse_double(const char *text, double *value);
/* Bytes, with an optional B, K, M, G or T in powers of 1024. */
bool parse_size(const char *text, uint64_t *value);
/* Nanoseconds, from a number with s, m, h or d, or several as in "1h30m". */
bool parse_duration(const char *text, uint64_t *value);
/* As strtod in the C locale. */
double scan_double(const char *text, char **end);

/* Appends the numbers of a list such as "0-3,8", sorted and without repeats. */
#define NUMBER_LIST_LIMIT 65536
MUST_CHECK struct tacho_error *parse_number_list(const char *text, int_vec *numbers);

/* The length of the valid UTF-8 character at text, or 0 if there is none. */
size_t utf8_length(const char *text);
