/* Tables as 'perf report --stdio' prints them. */
#pragma once

#include "profile/report.h"

struct table_style {
	const char *separator; /* NULL: aligned columns */
	const char *widths;    /* the columns' widths with commas between, or NULL */
	bool quiet;            /* rows only */
	size_t row_limit;      /* 0: none */
};

/* The column headers and the rows, each with its call graph. */
MUST_CHECK struct tacho_error *print_report_table(struct out *out, const struct report *report,
						  const struct histogram *histogram,
						  const struct table_style *style);

/* `members` has the totals of each of the view's members. */
void print_report_title(struct out *out, const struct event_view *view,
			const struct totals *members, bool by_latency);

/* A titled table for each view that has samples. */
MUST_CHECK struct tacho_error *print_report(struct out *out, const struct report *report,
					    const struct table_style *style);
