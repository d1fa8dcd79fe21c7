/* A browser of text lines that fold, with search and help. */
#pragma once

#include "tui/tui.h"

struct outline_line {
	const char *text; /* with its own indentation; escaped when it is drawn */
	unsigned depth;   /* it holds the deeper lines that follow it */
	bool open;        /* at first, and as the user leaves it */
	bool heading;     /* in bold */
};

struct outline {
	const char *title;
	const char
		*header; /* lines that stay above the others, such as column names; may be NULL */
	struct outline_line *lines;
	size_t count;
};

/* Tab goes from one page to the next. Returns as browser_run does. */
MUST_CHECK struct tacho_error *outline_run(struct tui *tui, const struct outline *pages,
					   size_t page_count);
