/* The table that the browser and top show: one event's rows, filtered and in order, and columns. */
#pragma once

#include "profile/efficiency.h"
#include "profile/layout.h"
#include "tui/search.h"

struct sheet_options {
	/* To zoom and to annotate, it needs sheet_add_keys() and DETAIL_ADDRESS. */
	struct profile *profile;
	struct layout layout;
	enum hybrid_merge merge;
	enum grouping grouping;
	bool relative, hides_unnamed;
	bool hides_kernel, hides_user;
	double percent_limit;
	uint64_t least_samples;
	size_t row_limit; /* 0: none */
	/* Where instructions and cycles were both sampled on several core types: */
	bool shows_efficiency; /* instructions come with time and IPC */
	bool by_time;          /* and time orders the rows */
};

/* Adds the keys that the browser zooms by to those of a profile that is yet to be made. */
MUST_CHECK struct tacho_error *sheet_add_keys(struct key_list *keys);

enum figure { FIGURE_PLAIN, FIGURE_INSTRUCTIONS, FIGURE_TIME, FIGURE_IPC };

struct sheet_column {
	enum figure figure;
	struct column column;
	const char *header;
	const char *group; /* the core type that it shares with its neighbour, or NULL */
	int width;
};

static inline bool sheet_column_is_share(const struct sheet_column *column)
{
	return column->figure != FIGURE_IPC && column_is_share(&column->column);
}

/* The spaces before it. */
static inline int sheet_column_gap(const struct sheet_column *column)
{
	return column->group ? 1 : 2;
}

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
	VEC(struct sheet_column) columns;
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

/* Neither padded nor escaped. */
void sheet_cell(const struct sheet *sheet, const struct row *row, const struct sheet_column *column,
		struct out *out);
/* A share in percent, a count or a ratio; negative where there is none. */
double sheet_value(const struct sheet *sheet, const struct row *row,
		   const struct sheet_column *column);

/* What the numbers of a merged table mean, in one line. Nothing for another table. */
void sheet_explain(const struct sheet *sheet, struct out *out);

/* As "Samples: 12K of event 'cycles', Event count (approx.): 3456". */
void sheet_title(const struct sheet *sheet, struct out *out);

/* The line above the headers that names the core types of time and IPC columns, escaped. */
void sheet_group_line(const struct sheet *sheet, struct out *out);

/* The headers and the rows as plain text. */
void sheet_print_header(const struct sheet *sheet, struct out *out);
MUST_CHECK struct tacho_error *sheet_print_row(const struct sheet *sheet, const struct row *row,
					       struct out *out);

/* Whether each row stands for one value of the key with this name. */
bool sheet_groups_by(const struct sheet *sheet, const char *key);

/* The same row in a histogram that knows what it called. */
MUST_CHECK struct tacho_error *
sheet_callees(struct sheet *sheet, const struct histogram **histogram, const struct row **row);
