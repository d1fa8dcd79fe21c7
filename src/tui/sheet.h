/* The table that the browser and top show: one event's rows, filtered and in order, and columns. */
#pragma once

#include "profile/efficiency.h"
#include "profile/histogram_table.h"
#include "profile/layout.h"
#include "table/text.h"
#include "tui/search.h"

struct sheet_options {
	/* To zoom and to annotate, it needs key_list_add_zooms() and DETAIL_ADDRESS. */
	struct profile *profile;
	struct layout layout;
	enum hybrid_merge merge;
	enum grouping grouping;
	bool relative, hides_unnamed;
	bool by_self; /* where callers have rows too, the hot code still comes first */
	bool hides_kernel, hides_user;
	double percent_limit;
	uint64_t least_samples;
	size_t row_limit; /* 0: none */
	/* Where instructions and cycles were both sampled on several core types: */
	bool shows_efficiency; /* instructions come with time and IPC */
	bool by_time;          /* and time orders the rows */
};

enum { ZOOM_LIMIT = 4, OWN_ORDER = -1 };

/* Change the fields above `histogram` at will, and then call sheet_build. */
struct sheet {
	struct sheet_options options;
	struct event_views views;
	size_t view;
	struct zoom zooms[ZOOM_LIMIT];
	size_t zoom_count;
	char search[SEARCH_LIMIT]; /* keeps the rows that hold this text */
	int order;                 /* a column, or OWN_ORDER */

	struct histogram *histogram;
	struct histogram_table rows;
	int_vec widths;
	struct efficiency efficiency;
	bool has_efficiency;
	struct histogram *with_callees;
};

/* Takes a zeroed sheet, which is to be closed even after an error. */
MUST_CHECK struct tacho_error *sheet_open(struct sheet *sheet, const struct sheet_options *options,
					  const struct notes *notes);
void sheet_close(struct sheet *sheet);

/* Stays on the same event where it can. */
MUST_CHECK struct tacho_error *sheet_set_merge(struct sheet *sheet, enum hybrid_merge merge);
MUST_CHECK struct tacho_error *sheet_build(struct sheet *sheet);

static inline const struct event_view *sheet_view(const struct sheet *sheet)
{
	return &sheet->views.views.items[sheet->view];
}

bool sheet_has_samples(const struct sheet *sheet, size_t view);

/* As of the last sheet_build. */
static inline bool sheet_shows_efficiency(const struct sheet *sheet)
{
	return sheet->efficiency.by_instructions;
}

/* What the numbers of a merged table mean, in one line. Nothing for another table. */
void sheet_explain(const struct sheet *sheet, struct out *out);

/* As "Samples: 12K of event 'cycles', Event count (approx.): 3456". */
void sheet_title(const struct sheet *sheet, struct out *out);

/* For sheet_build. */
MUST_CHECK struct tacho_error *sheet_choose_columns(struct sheet *sheet);

/* Whether each row stands for one value of the key with this name. */
bool sheet_groups_by(const struct sheet *sheet, const char *key);

/* The same row in a histogram that knows what it called. */
MUST_CHECK struct tacho_error *
sheet_callees(struct sheet *sheet, const struct histogram **histogram, const struct row **row);
