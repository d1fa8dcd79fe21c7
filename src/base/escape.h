/* Writing text that came from a user or a recording so that it stays text. */
#pragma once

#include "base/out.h"

/* Control characters and invalid UTF-8 become \xNN. The width is as for out_padded. */
void out_terminal_text(struct out *out, const char *text, int width);
/* The same, keeping line ends and tabs: for messages of several lines. */
void out_terminal_lines(struct out *out, const char *text);
/* The columns that out_terminal_text takes; a wide character has two. */
size_t terminal_text_width(const char *text);
/* How many of its bytes fit in so many columns, and the columns that they take. */
size_t terminal_text_fit(const char *text, size_t room, size_t *width);

/* In quotes, and safe inside an HTML script element. Invalid UTF-8 becomes U+FFFD. */
void out_json_string(struct out *out, const char *text);
/* Quoted as in RFC 4180 if it holds the separator, a quote or a line end. */
void out_csv_field(struct out *out, const char *text, const char *separator);
/* For element content and quoted attributes of HTML and XML. */
void out_markup_text(struct out *out, const char *text);
/* One word of a shell command. */
void out_shell_word(struct out *out, const char *text);

/* Whether a terminal can take it as it is, at a byte for each column. */
bool is_plain_ascii(const char *text);
