/* A browser of tables whose rows open to show their children, with search and help. */
#pragma once

#include "table/table.h"
#include "tui/tui.h"

struct outline {
	const char *title;
	const struct table *table;
	const char *remark; /* below the title; may be NULL */
	bool starts_open;   /* every row, and not only the first */
};

/* Tab goes from one page to the next. Returns as browser_run does. */
MUST_CHECK struct tacho_error *outline_run(struct tui *tui, const struct outline *pages,
					   size_t page_count);
