/* A histogram as a table, whose cells are worked out as they are drawn. */
#pragma once

#include "profile/layout.h"

/* It must not move, and is valid while its histogram's rows stay as they are. */
struct histogram_table {
	struct table table; /* whose context is this */
	const struct histogram *histogram;
	column_vec columns;
	VEC(struct table_column) looks;
	int_vec places; /* of each column's key among the histogram's */
};

/* Starts one that is all zeros or in use afresh, with no columns. */
void histogram_table_start(struct histogram_table *table, const struct histogram *histogram);
MUST_CHECK struct tacho_error *histogram_table_add(struct histogram_table *table,
						   struct column column, struct table_column look);
MUST_CHECK struct tacho_error *histogram_table_cell(const struct table *table, size_t row,
						    size_t column, struct cell_scratch *scratch,
						    struct cell *cell);
void histogram_table_free(struct histogram_table *table);
