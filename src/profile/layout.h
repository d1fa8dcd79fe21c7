/* What --sort and --fields ask for: the keys, the columns and the order of a table. */
#pragma once

#include "profile/metrics/rows.h"

enum { FIELD_LIMIT = 2 * SORT_KEY_LIMIT };

struct layout_options {
	const char *sort,
		*fields; /* as typed, where a leading + adds to the default; may be NULL */
	const char *default_sort;
	uint64_t ordering_member;                       /* of a group */
	bool children, samples, period, modes, latency; /* which numbers to show by default */
	const struct metric_columns *metrics;           /* may be NULL */
};

/* Every column's member is WHOLE_VIEW. */
struct layout {
	struct key_list keys;
	struct column fields[FIELD_LIMIT];
	size_t field_count;
	struct column order[FIELD_LIMIT]; /* empty: the histogram's own */
	size_t order_count;
	bool children;
	const struct metric_columns *metrics; /* may be NULL */
	bool adds_metrics;                    /* to the fields, before the first key */
};

/* Fails for an unknown name, and for a key that no event of the recording can give. */
MUST_CHECK struct tacho_error *layout_parse(const struct layout_options *options,
					    struct stream *stream, struct layout *layout);

/* Still groups by the key, but does not show it. */
void layout_hide_key(struct layout *layout, const struct sort_key *key);

/* For the keys and the stream's options, apart from children and call graphs. */
bool layout_needs_stacks(const struct layout *layout, const struct stream *stream);

/* The least that the keys need. */
enum frame_detail layout_detail(const struct layout *layout);

typedef VEC(struct column) column_vec;

/* Appends the layout's columns, with one for each member of a group or of a merged view. */
MUST_CHECK struct tacho_error *layout_columns(const struct layout *layout,
					      const struct event_view *view, column_vec *columns);

const char *column_header(const struct histogram *histogram, const struct column *column);
