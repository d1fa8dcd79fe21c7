/* The tables of 'kwork'. Stored ones live in the kwork's arena. */
#pragma once

#include "analysis/kwork/kwork.h"
#include "view/sched/rank_order.h"
#include "view/sched/timed_tables.h"

/* Each sets a struct rank_order: from runtime, max and count, or from avg, max and count. */
MUST_CHECK struct tacho_error *kwork_parse_run_sort(void *order, const char *text);
MUST_CHECK struct tacho_error *kwork_parse_delay_sort(void *order, const char *text);

/* Of the runs, or of the delays before them. */
MUST_CHECK struct tacho_error *kwork_table(struct kwork *kwork, bool of_delays,
					   struct rank_order order, struct table **table);
MUST_CHECK struct tacho_error *kwork_totals(struct kwork *kwork, struct table **totals);
void print_kwork_totals(struct out *out, const struct table *totals);

MUST_CHECK struct tacho_error *kwork_feed_start(struct row_feed *feed);
/* A kwork's on_run. */
MUST_CHECK struct tacho_error *kwork_feed_add(void *feed, const struct kwork_run *run);
