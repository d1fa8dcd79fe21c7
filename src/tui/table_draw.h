/* A table's header and rows on the screen. */
#pragma once

#include "table/text.h"
#include "tui/pen.h"

struct table_drawing {
	const struct table *table;
	const int *widths; /* as table_measure gives them; 0 leaves a column out */
	bool cuts; /* a text ends at its column's width, and does not push the next one on */
	int ordering_column; /* marked in the header; -1: none */
};

/*
 * A row, or HEADER_ROW. The mark, if it is not 0, goes into the first gap. With STYLE_PLAIN, shares
 * are coloured by their heat.
 */
MUST_CHECK struct tacho_error *table_draw_row(const struct table_drawing *drawing, size_t row,
					      char mark, enum style style, struct pen *pen);
