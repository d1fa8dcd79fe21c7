/* Recordings side by side: rows are matched by how their keys read, since addresses move. */
#pragma once

#include "analysis/diff/diff_change.h"

/* As in perf. */
enum { DIFF_FILE_LIMIT = 100 };

/* One recording's samples by event and keys. Set the first three fields, and zero the rest. */
struct diff_counts {
	struct profile *profile;
	struct key_list keys;
	bool relative; /* shares are of what the filters show */
	struct interner groups;
	VEC(struct period_tally) by_group, by_event;
};

MUST_CHECK struct tacho_error *diff_counts_add(struct diff_counts *counts,
					       const struct resolved_sample *resolved);
void diff_counts_free(struct diff_counts *counts);

enum diff_method { DIFF_DELTA_ABS, DIFF_DELTA, DIFF_RATIO, DIFF_WEIGHTED };

struct diff_options {
	enum diff_method method;
	double old_factor, new_factor; /* of DIFF_WEIGHTED */
	size_t order; /* the file whose change orders the rows; 0: the baseline's share */
	bool baseline_only;
};

/* As perf's --compute. */
MUST_CHECK struct tacho_error *diff_method_parse(const char *text, struct diff_options *options);

/* File 0 is the baseline. */
struct diff_file {
	const char *path;
	const struct diff_counts *counts;
	const struct weighing *weighing;
	struct amount whole;
};

struct diff_row {
	uint32_t id;
	const char *texts; /* one for each key, each with its zero byte */
	double rank, baseline;
};

/* Set `options` and add the files, which must have the same keys; zero the rest. */
struct diff_table {
	struct diff_options options;
	VEC(struct diff_file) files;
	VEC(struct diff_row) rows;
	double deviations;
	struct interner row_texts;
	VEC(struct amount) amounts; /* by row id and file */
};

MUST_CHECK struct tacho_error *diff_table_build(struct diff_table *table);
void diff_table_free(struct diff_table *table);

struct portion diff_portion(const struct diff_table *table, const struct diff_row *row,
			    size_t file);

/* Against the baseline. False if there is none: no samples in either, or for a ratio in one. */
bool diff_change(const struct diff_table *table, const struct diff_row *row, size_t file,
		 struct change *change);
