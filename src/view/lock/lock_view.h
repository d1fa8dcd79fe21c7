/* The table of 'lock contention' and 'lock report'. It lives in the waits' arena. */
#pragma once

#include "analysis/lock/lock_waits.h"
#include "view/sched/rank_order.h"
#include "view/sched/timed_tables.h"

struct lock_view_options {
	struct rank_order sort, fields; /* no fields: the usual ones */
	int entries;                    /* 0: all */
	bool is_report;                 /* the name comes first */
	bool in_nanoseconds, with_stacks, for_programs;
};

/* Sets a struct rank_order from a list of wait_total, contended and the like. */
MUST_CHECK struct tacho_error *lock_parse_figures(void *order, const char *text);
MUST_CHECK struct tacho_error *
lock_table(struct lock_waits *waits, const struct lock_view_options *options, struct table **table);
