/* A table as aligned text, or with a separator between its cells. */
#pragma once

#include "base/vec.h"
#include "table/table.h"

/* All zeros is a header and the rows, each with its children below it. */
struct text_style {
	const char *lead; /* starts every aligned line; may be NULL */
	bool hides_header;
	bool header_is_comment; /* as in perf's reports: after a #, and over a line of dots */
	bool spaces_rows;       /* a blank line before each */
	const char *widths;     /* with commas between, where 0 fits the content; may be NULL */
	const char *separator;  /* NULL: aligned */
	bool never_quotes;      /* as perf's -t: a separator within a cell becomes a dot */
	/* Writes below a row; may be NULL. */
	struct tacho_error *(*after_row)(const struct table *table, size_t row, struct out *out);
};

MUST_CHECK struct tacho_error *table_print(struct out *out, const struct table *table,
					   const struct text_style *style);

/* The parts of table_print, for the terminal. A width has the sign of its column's. */
MUST_CHECK struct tacho_error *table_measure(const struct table *table, int_vec *widths);
/* The line of groups above the headers, or nothing if there are none. */
void table_print_groups(struct out *out, const struct table *table, const int *widths);
MUST_CHECK struct tacho_error *table_print_row(struct out *out, const struct table *table,
					       const int *widths, size_t row);
/* For that row, or for a header without its groups. */
#define HEADER_ROW SIZE_MAX

/* table_print's form for a style with a separator. */
MUST_CHECK struct tacho_error *table_print_csv(struct out *out, const struct table *table,
					       const struct text_style *style);
