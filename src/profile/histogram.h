/* One table of a profile: an event view's buckets, grouped by sort keys. */
#pragma once

#include "base/packed.h"
#include "profile/event_view.h"

enum { WHOLE_VIEW = -1 };

/* Of a key or of a measure. */
struct column {
	const struct sort_key *key;
	const struct measure *measure;
	int member; /* of the view, or WHOLE_VIEW */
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
	bool relative;        /* shares are of the samples that some row counts */
	bool hides_unnamed;
	const struct zoom *zooms;
	size_t zoom_count;
};

/* What one sample and one event of a member count for in the view's measure. */
struct member_weight {
	double per_sample, per_period;
};

/* Where a row stands in a bucket's stack; the two differ under recursion. */
struct occurrence {
	uint32_t bucket, next; /* the row's next occurrence + 1, or 0 */
	uint32_t innermost, outermost;
	bool is_self;
};

/* A table may have millions, so the rest of a row is kept by its id and only where it is needed. */
struct row {
	uint32_t id;               /* sorting leaves it alone */
	uint32_t frame;            /* one of its frames */
	uint32_t first_occurrence; /* + 1, or 0 */
	uint32_t distance_from_root;
	double children; /* in the view's measure; self included */
	uint64_t rank;   /* scratch, for sorting */
};

struct histogram {
	struct profile *profile;
	const struct event_view *view;
	struct histogram_options options;
	const struct efficiency *efficiency; /* that it is part of, or NULL */
	struct metric_rows *metrics;         /* NULL until histogram_estimate_metrics */
	VEC(struct row) rows;
	double total; /* in the view's measure */
	VEC(struct totals) member_totals;
	VEC(struct member_weight) weights;
	struct interner row_keys; /* the packed values of the keys */
	/* By row_cell(). The second is empty without children, and the third ends at its last
	 * count. */
	VEC(struct totals) selves, with_children;
	u64_vec kernel_periods;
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
MUST_CHECK struct tacho_error *histogram_sort(struct histogram *histogram,
					      const struct column *order, size_t count);

static inline size_t row_cell(const struct histogram *histogram, const struct row *row,
			      size_t member)
{
	return row->id * histogram->view->member_count + member;
}

static inline struct totals *row_totals(const struct histogram *histogram, const struct row *row,
					size_t member, bool with_children)
{
	size_t cell = row_cell(histogram, row, member);

	return with_children && histogram->options.children ? &histogram->with_children.items[cell]
							    : &histogram->selves.items[cell];
}

/* The same for the same values, in every histogram of a profile that has the same keys. */
static inline struct interned row_key(const struct histogram *histogram, const struct row *row)
{
	return histogram->row_keys.keys.items[row->id];
}

static inline uint64_t row_value(const struct histogram *histogram, const struct row *row,
				 size_t key)
{
	return packed_number_at(row_key(histogram, row).bytes, key);
}

/* Sorted rows are in no order in memory. At least twice `step` rows must follow this one. */
static inline void row_prefetch_key(const struct histogram *histogram, const struct row *row,
				    size_t step)
{
	prefetch(&histogram->row_keys.keys.items[row[2 * step].id]);
	prefetch(row_key(histogram, &row[step]).bytes);
}

/* In the view's measure. */
double row_measure(const struct histogram *histogram, const struct row *row, bool with_children);

/* The largest share that the row has, for --percent-limit. */
static inline double row_prominence(const struct histogram *histogram, const struct row *row)
{
	return percent_of(row->children, histogram->total);
}
