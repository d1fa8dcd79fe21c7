/* A comparison's figures and verdicts in words. */
#pragma once

#include "analysis/diff/diff.h"

/* In the unit that the row is judged in. A NULL row is the total. */
void out_diff_amount(struct out *out, const struct diff_table *table, const struct diff_row *row,
		     double amount);
/* Signed, and in percent for the total and for counts. */
void out_diff_change(struct out *out, const struct diff_table *table, const struct diff_row *row,
		     struct growth growth);
void out_diff_interval(struct out *out, const struct diff_table *table, const struct diff_row *row,
		       struct growth growth);
/* "more", "less" or "noise"; NULL where nothing tells how much is noise. */
const char *growth_verdict(struct growth growth);

/* The total and what the intervals cover, a line for each. */
void out_diff_summary(struct out *out, const struct diff_table *table);

/* Set the limit, and `grown` to OUT_MEMORY. */
struct diff_gate {
	double percent;
	size_t failures;
	struct out grown; /* as "total +49%, parse +295 ms" */
};

void diff_gate_add(struct diff_gate *gate, const struct diff_table *table);
/* Completes `grown`, also where nothing grew, and returns it. */
const char *diff_gate_finish(struct diff_gate *gate);
