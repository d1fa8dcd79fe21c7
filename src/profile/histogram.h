/* One table of a profile: an event view's buckets, grouped by sort keys. */
#pragma once

#include "profile/event_view.h"

enum column_kind {
	COLUMN_KEY,
	COLUMN_SELF,
	COLUMN_CHILDREN,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_WEIGHT,
	COLUMN_KERNEL,
	COLUMN_USER
};

enum { WHOLE_VIEW = -1 };

struct column {
	enum column_kind kind;
	const struct sort_key *key; /* of a COLUMN_KEY */
	int member;                 /* of the view, or WHOLE_VIEW */
};

/* Keeps only the samples, or for a key of frames the rows, that have this value. */
struct zoom {
	const struct sort_key *key;
	uint64_t value;
};

struct histogram_options {
	struct key_list keys; /* those of samples must be among the profile's */
	bool children;        /* callers get rows too, with all that they called */
	bool keeps_stacks;    /* for call trees */
	bool relative;        /* shares are of what is shown, not of everything */
	bool hides_unnamed;
	const struct zoom *zooms;
	size_t zoom_count;
};

/* A row's counts for one member of the view. */
struct cell {
	struct totals self;
	uint64_t kernel_period;
	uint64_t children_samples, children_period; /* self included */
};

/* Where a row stands in a bucket's stack; the two differ under recursion. */
struct occurrence {
	uint32_t bucket, next; /* the row's next occurrence + 1, or 0 */
	uint32_t innermost, outermost;
	bool is_self;
};

struct row {
	const uint64_t *values;    /* one for each of the histogram's keys */
	uint32_t id;               /* for row_cells(); sorting leaves it alone */
	uint32_t frame;            /* one of its frames */
	uint32_t first_occurrence; /* + 1, or 0 */
	uint32_t distance_from_root;
	double self, children; /* in the view's measure */
};

struct histogram {
	struct profile *profile;
	const struct event_view *view;
	struct histogram_options options;
	VEC(struct row) rows;
	double total; /* in the view's measure */
	VEC(struct totals) member_totals;
	struct interner row_keys;
	VEC(struct cell) cells;
	VEC(struct occurrence) occurrences;
};

/* Rows come ordered by children, if those are counted, and then by self. The view must outlive it.
 */
MUST_CHECK struct tacho_error *histogram_build(struct profile *profile,
					       const struct event_view *view,
					       const struct histogram_options *options,
					       struct histogram **histogram);
void histogram_destroy(struct histogram *histogram);
DEFINE_AUTO(struct histogram, histogram_destroy)

/* Numbers descend and keys ascend. Ties keep the usual order. */
void histogram_sort(struct histogram *histogram, const struct column *order, size_t count);

/* One for each member of the view. */
static inline struct cell *row_cells(const struct histogram *histogram, const struct row *row)
{
	return &histogram->cells.items[row->id * histogram->view->member_count];
}

static inline bool column_is_share(const struct column *column)
{
	return column->kind == COLUMN_SELF || column->kind == COLUMN_CHILDREN ||
	       column->kind == COLUMN_KERNEL || column->kind == COLUMN_USER;
}

/* The value of a column that is a share, in percent, and of one that is a count. */
double row_share(const struct histogram *histogram, const struct row *row,
		 const struct column *column);
uint64_t row_count(const struct histogram *histogram, const struct row *row,
		   const struct column *column);

/* The largest share that the row has, for --percent-limit. */
double row_prominence(const struct histogram *histogram, const struct row *row);
