/* The tables of 'sched'. Stored ones live in the schedule's arena. */
#pragma once

#include "analysis/sched/schedule.h"
#include "view/sched/rank_order.h"
#include "view/sched/timed_tables.h"

/* Sets a struct rank_order from a list of avg, max, switch, runtime and pid. */
MUST_CHECK struct tacho_error *sched_latency_parse_sort(void *order, const char *text);
MUST_CHECK struct tacho_error *sched_latency_table(struct schedule *schedule,
						   struct rank_order order, bool by_thread,
						   struct table **tasks, struct table **total);
MUST_CHECK struct tacho_error *sched_delay_histogram(struct schedule *schedule,
						     struct table **table);

struct sched_summary {
	struct table *threads, *cpus, *totals;
};

MUST_CHECK struct tacho_error *sched_summarise(struct schedule *schedule,
					       struct sched_summary *summary);
MUST_CHECK struct tacho_error *print_sched_summary(struct out *out,
						   const struct sched_summary *summary);

enum { TIMEHIST_COLUMN_LIMIT = 24 };

/* Set the schedule and the options, and zero the rest. */
struct timehist {
	const struct schedule *schedule;
	bool shows_cpus, shows_priority, shows_state, shows_next, shows_pre_migration;
	int max_stack;

	struct row_feed *feed;
	struct table_column columns[TIMEHIST_COLUMN_LIMIT];
	uint8_t fields[TIMEHIST_COLUMN_LIMIT];
};

MUST_CHECK struct tacho_error *timehist_start(struct timehist *timehist, struct row_feed *feed,
					      const struct recording_info *info);
/* A schedule's on_step. */
MUST_CHECK struct tacho_error *timehist_add(void *timehist, const struct sched_step *step);

/* Set the schedule and the options, and zero the rest. */
struct cpu_map {
	const struct schedule *schedule;
	const char *task_names; /* with commas between them; NULL: all */
	bool is_compact, is_fuzzy;

	struct row_feed *feed;
	string_vec names;
	VEC(const struct sched_task *) running; /* by CPU; NULL: not seen yet */
	VEC(struct cpu_map_mark {
		char text[8];
		const struct sched_task *explained_as;
	}) marks; /* by thread */
	size_t mark_count;
	struct out line;
	struct arena arena;
};

MUST_CHECK struct tacho_error *cpu_map_start(struct cpu_map *map, struct row_feed *feed,
					     const struct recording_info *info);
/* A schedule's on_step. */
MUST_CHECK struct tacho_error *cpu_map_add(void *map, const struct sched_step *step);
void cpu_map_free(struct cpu_map *map);
