/* The brackets of a function's name, in any language, and the name with less in them. */
#pragma once

#include "base/out.h"
#include "base/vec.h"

/* A name up to this length is not shortened. */
enum { SHORT_NAME_LENGTH = 40 };

/* Offsets in a name of the form "TYPE FUNCTION (PATH:LINE:COLUMN)". An absent part is empty. */
struct name_outline {
	const char *text;
	uint32_t start, end; /* of the function */
	uint32_t path, line,
		column; /* the last two are at their colons; all are 0 without a path */
	uint32_t length;
	uint32_t *closers; /* for each opening bracket, where it closes; otherwise 0 */
};

/* The text must outlive the outline. */
MUST_CHECK struct tacho_error *name_outline_read(const char *text, struct name_outline *outline);
void name_outline_free(struct name_outline *outline);

/* A quick test that spares most names an outline. */
bool name_may_be_shortened(const char *text);

/*
 * Writes the function with "..." for its arguments and parameters, but for those that hold one of
 * the `kept` offsets, which count from outline->start.
 */
void name_outline_print(const struct name_outline *outline, const u32_vec *kept, struct out *out);

/* Whether the first is the second, or any short form of it. */
bool name_stands_for(const char *typed, const char *whole);
