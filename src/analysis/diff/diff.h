/*
 * One measure of several recordings, side by side. Rows are matched by how their keys read, since
 * addresses move. A side is one or more runs of one version, and side 0 is the baseline.
 */
#pragma once

#include "analysis/diff/diff_change.h"

/* As in perf. */
enum { DIFF_FILE_LIMIT = 100 };

enum diff_method { DIFF_DELTA_ABS, DIFF_DELTA, DIFF_RATIO, DIFF_WEIGHTED };
enum diff_basis { BASIS_CHOSEN, BASIS_COST, BASIS_SHARE };

struct diff_options {
	enum diff_method method;
	double old_factor, new_factor; /* of DIFF_WEIGHTED */
	enum diff_basis basis;
	bool has_perf_order; /* by the method's figure; otherwise by what matters */
	size_t order;        /* the side whose change orders the rows; 0: the baseline's share */
	bool baseline_only;
};

/* As perf's --compute. */
MUST_CHECK struct tacho_error *diff_method_parse(const char *text, struct diff_options *options);

enum diff_subject {
	DIFF_OF_SAMPLES,
	DIFF_OF_TIMES,  /* measured, not sampled */
	DIFF_OF_COUNTS, /* the rows have units of their own, and add up to nothing */
};

struct diff_key {
	const char *name, *header;
};

struct diff_row {
	uint32_t id;
	const char *texts; /* one for each key, each with its zero byte */
	bool never_fails;  /* more of it need not be worse */
	bool is_noise;
	size_t runs; /* that have it */
	double rank, baseline;
};

/* Set the fields down to `side_ends`, and zero the rest. The texts must outlive it. */
struct diff_table {
	struct diff_options options;
	enum diff_subject subject;
	const char *name, *measure;
	const char *total_name; /* NULL: "total" */
	bool in_nanoseconds;
	struct diff_key keys[SORT_KEY_LIMIT];
	size_t key_count;
	size_t side_count, side_ends[DIFF_FILE_LIMIT]; /* the run after each side's last */

	struct amount wholes[DIFF_FILE_LIMIT]; /* by run */
	char incomparable[256];                /* why the totals are not judged; else "" */
	VEC(struct diff_row) rows;             /* by id, until the table is finished */
	struct interner row_texts;
	VEC(struct amount) amounts; /* by row id and run */
	double deviations;
	struct margins row_margins[DIFF_FILE_LIMIT]; /* by side */
};

static inline size_t diff_run_count(const struct diff_table *table)
{
	return table->side_ends[table->side_count - 1];
}

static inline size_t diff_side_runs(const struct diff_table *table, size_t side)
{
	return table->side_ends[side] - (side ? table->side_ends[side - 1] : 0);
}

static inline bool diff_judges_shares(const struct diff_table *table)
{
	return *table->incomparable && table->subject != DIFF_OF_COUNTS;
}

/* `texts` holds a text and a zero byte for each key. The row is valid until the next is added. */
MUST_CHECK struct tacho_error *diff_table_add(struct diff_table *table, size_t run,
					      struct out *texts, struct amount amount,
					      struct diff_row **row);
/* Judges and orders the rows. */
void diff_table_finish(struct diff_table *table);
void diff_table_free(struct diff_table *table);

/* The mean of the side's runs. A NULL row is the whole. */
struct portion diff_portion(const struct diff_table *table, const struct diff_row *row,
			    size_t side);

/* perf's figure. False if there is none: no samples in either, or for a ratio in one. */
bool diff_change(const struct diff_table *table, const struct diff_row *row, size_t side,
		 struct change *change);

/* What a verdict rests on: the cost, or the share if that is incomparable. NULL is the whole. */
struct growth diff_growth(const struct diff_table *table, const struct diff_row *row, size_t side);

/* Whether the intervals cover what varies from run to run. */
static inline bool diff_covers_runs(const struct diff_table *table, size_t side)
{
	return diff_side_runs(table, 0) + diff_side_runs(table, side) > 2;
}

/* Whether it grew beyond noise and by more than the limit, and weighs enough to fail a build. */
bool diff_fails(const struct diff_table *table, const struct diff_row *row, size_t side,
		double percent);
