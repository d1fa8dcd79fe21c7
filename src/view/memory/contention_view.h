/* The report of 'c2c', for people and for programs. */
#pragma once

#include "analysis/memory/contention.h"
#include "base/json_out.h"

/* Escaped text. A line belongs to the last one before it that is less deep. */
struct text_line {
	const char *text;
	unsigned depth;
	bool is_heading;
};

/* All zeros is an empty one. */
struct text_page {
	VEC(struct text_line) lines;
	struct arena arena;
};

void text_page_free(struct text_page *page);

/* Every level has a line, and the lines add up to the loads and the stores. */
MUST_CHECK struct tacho_error *contention_statistics(struct contention *contention,
						     struct text_page *page);
/* Each contended line with its verdict, and below it the offsets. The first line is the header. */
MUST_CHECK struct tacho_error *contention_lines(struct contention *contention,
						struct text_page *page);
/* Writes "statistics", and with `lines` "lines", into an object that the caller has begun. */
MUST_CHECK struct tacho_error *json_out_contention(struct json_out *json,
						   struct contention *contention, bool lines);
