/* The tables of 'c2c', which live in the contention's arena. */
#pragma once

#include "analysis/memory/contention.h"
#include "table/table.h"

/* For people: sections, in which every level has a line and the lines add up. */
MUST_CHECK struct tacho_error *contention_statistics(struct contention *contention,
						     struct table **table);
/* The same for programs, as one row. */
MUST_CHECK struct tacho_error *contention_totals(struct contention *contention,
						 struct table **table);
/* Each contended line with its verdict, its offsets, and their stacks. */
MUST_CHECK struct tacho_error *contention_lines(struct contention *contention,
						struct table **table);
/* For people: the fields of each falsely shared line, and the threads that write and read each. */
MUST_CHECK struct tacho_error *contention_collisions(struct contention *contention,
						     struct table **table);
/* What those lines leave out, or NULL. */
MUST_CHECK struct tacho_error *contention_remark(struct contention *contention,
						 const char **remark);

/* What a total, a line and an offset all tell programs. */
#define ACCESS_COLUMNS                                                                   \
	{"samples"}, {"loads"}, {"stores"}, {"locked"}, {"local_hitm"}, {"remote_hitm"}, \
		{"local_peer"}, {"remote_peer"}, {"contended_latency"},                  \
	{                                                                                \
		"other_load_latency"                                                     \
	}
#define ACCESS_CELLS(counts)                                                                       \
	COUNT_CELL((counts)->samples), COUNT_CELL((counts)->loads), COUNT_CELL((counts)->stores),  \
		COUNT_CELL((counts)->locked), COUNT_CELL((counts)->transfers[LOCAL_HITM].samples), \
		COUNT_CELL((counts)->transfers[REMOTE_HITM].samples),                              \
		COUNT_CELL((counts)->transfers[LOCAL_PEER].samples),                               \
		COUNT_CELL((counts)->transfers[REMOTE_PEER].samples),                              \
		mean_latency(access_counts_transfers(counts, ALL_TRANSFERS)),                      \
		mean_latency((counts)->other_loads)

static inline struct cell mean_latency(struct timed_count count)
{
	return NUMBER_CELL(count.latency ? (double)count.latency / (double)count.samples : NAN);
}
