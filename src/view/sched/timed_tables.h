/* What the tables of sched, lock and kwork share: cells of time, rules, and endless lists. */
#pragma once

#include "analysis/sched/interval_sum.h"
#include "base/json_out.h"
#include "table/text.h"

enum time_style {
	IN_SECONDS,         /* "3441.611752" */
	IN_SECONDS_MARKED,  /* "3441.611752 s" */
	IN_MS,              /* "12.674" */
	IN_MS_MARKED,       /* "12.674 ms" */
	IN_ANY_UNIT,        /* "12.674 ms", "981.514 us" */
	IN_ANY_UNIT_BRIEFLY /* "12.67 ms" */
};

enum { TIME_TEXT_SIZE = 32 };

/* Nanoseconds for programs. UNKNOWN_TIME is unknown. The cell points into `text`. */
struct cell time_cell(uint64_t ns, enum time_style style, char text[TIME_TEXT_SIZE]);
/* For a stored table. */
#define TIME_CELL(ns, style) time_cell(ns, style, (char[TIME_TEXT_SIZE]){0})
/* For a table that works its cells out. */
MUST_CHECK struct tacho_error *scratch_time_cell(struct cell_scratch *scratch, uint64_t ns,
						 enum time_style style, struct cell *cell);
/* Writes whole microseconds with so many decimals, so that they end just before `end`. */
static inline char *put_microseconds(char *end, uint64_t us, int decimals)
{
	for (int place = 0; place < decimals; place++, us /= 10)
		*--end = (char)('0' + us % 10);
	*--end = '.';
	do
		*--end = (char)('0' + us % 10);
	while (us /= 10);
	return end;
}

/* Shown as "[0003]". */
struct cell scratch_cpu_cell(struct cell_scratch *scratch, int cpu);

/* Between lines of dashes, with a bar after each cell. */
MUST_CHECK struct tacho_error *print_ruled_table(struct out *out, const struct table *table);

/*
 * A table with a row for each event. As text or JSON it is written as it grows, and so takes no
 * memory. With neither it is kept for the browser.
 */
struct row_feed {
	struct out *out;
	struct json_out *json; /* the feed begins the outer object, and leaves it open */
	/* May be NULL. Writes a row's text as the table would but faster, or returns false. */
	bool (*print_quickly)(const void *context, const void *row, struct out *out);
	const char *key; /* of its array in JSON */

	struct table table; /* its context is the feed */
	const void *context;
	size_t row_size;
	int_vec widths;
	struct out heading;
	struct out rows;
	struct arena texts; /* for the rows; emptied with them */
	bool has_begun;
};

/* The heading is perf's: the headers, these words below them, and dashes. NULL: no heading. */
MUST_CHECK struct tacho_error *row_feed_start(struct row_feed *feed, const struct table *table,
					      size_t row_size, const char *const *second_headers);
MUST_CHECK struct tacho_error *row_feed_add(struct row_feed *feed, const void *row);
void row_feed_finish(struct row_feed *feed);
void row_feed_free(struct row_feed *feed);

static inline const void *row_feed_row(const struct table *table, size_t row)
{
	const struct row_feed *feed = table->context;

	return feed->rows.bytes + row * feed->row_size;
}

/* The context of the table that row_feed_start was given. */
static inline const void *row_feed_context(const struct table *table)
{
	return ((const struct row_feed *)table->context)->context;
}
