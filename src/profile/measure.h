/* The numbers that a histogram's row can show. */
#pragma once

#include "profile/histogram.h"

struct measure {
	const char *name; /* as --fields spells it; NULL: it is not offered there */
	const char *header;
	/* For a member of the view, or for WHOLE_VIEW. It only reads. */
	struct cell (*of)(const struct histogram *histogram, const struct row *row, int member);
	bool is_share;
	/* In place of `of`, for one of many alike, such as a metric. It has no members. */
	struct cell (*of_context)(const void *context, const struct histogram *histogram,
				  const struct row *row);
	const void *context;
	const char *group; /* a second header; may be NULL */
};

static inline struct cell column_cell(const struct histogram *histogram, const struct row *row,
				      const struct column *column)
{
	const struct measure *measure = column->measure;

	return measure->of ? measure->of(histogram, row, column->member)
			   : measure->of_context(measure->context, histogram, row);
}

enum measure_id {
	MEASURE_SELF,
	MEASURE_CHILDREN,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_WEIGHT,
	MEASURE_KERNEL,
	MEASURE_USER,
	/* These need a profile that weighs wall time. */
	MEASURE_LATENCY,
	MEASURE_CHILDREN_LATENCY,
	/* These need a histogram of an efficiency, whose core types are their members. */
	MEASURE_INSTRUCTIONS,
	MEASURE_CHILDREN_INSTRUCTIONS,
	MEASURE_INSTRUCTION_COUNT,
	MEASURE_TIME,
	MEASURE_IPC,
	MEASURE_COUNT,
};

extern const struct measure measures[MEASURE_COUNT];
#define MEASURE(id) (&measures[MEASURE_##id])

/* Ignores case. NULL if there is none. */
const struct measure *measure_named(const char *name);
