/* What the scheduler did: each run, wake-up and migration, and sums by thread and by CPU. */
#pragma once

#include "analysis/sched/interval_sum.h"
#include "stream/spans/span_reader.h"
#include "stream/tracepoint_roles.h"

enum { NO_PRIORITY = INT16_MIN, DELAY_BUCKETS = 22, LINEAR_BUCKET_NS = 100000 };

/* A thread under one name. It lives as long as the schedule. */
struct sched_task {
	int32_t pid, tid; /* the pid is -1 while unknown */
	uint32_t thread;  /* NO_THREAD for the idle task */
	char comm[32];
	const char *label;   /* as "comm[tid/pid]" */
	size_t plain_length; /* of the label; 0 if a terminal needs it escaped */
};

enum sched_step_kind { STEP_RUN, STEP_WAKEUP, STEP_MIGRATION, STEP_LOSS, STEP_ENTRY };

struct sched_step {
	uint64_t time;
	/* Of a run, which ends at `time`. Each may be UNKNOWN_TIME. The wait includes the delay. */
	uint64_t wait, delay, run, before_migration;
	const struct sched_task *task;  /* NULL for a loss, or a wake-up from an interrupt */
	const struct sched_task *other; /* that runs next, is woken or is moved; may be NULL */
	uint32_t stack;
	int16_t cpu, from_cpu, to_cpu, priority;
	uint8_t kind, waker_kind;
	char letter;
};

struct sched_thread {
	struct interval_sum runs, delays;
	uint64_t runtime; /* with the runs whose start or end is missing */
	uint64_t migrations, unseen_wakeups;
	double run_squares;
	/* The first is below 1 us and each one after it doubles, or each is LINEAR_BUCKET_NS wide.
	 */
	uint64_t delay_buckets[DELAY_BUCKETS];

	const struct sched_task *task, *next;
	uint64_t wait, delay, before_migration, migrated_at;
	int16_t last_cpu, priority;
	bool has_run;
};

struct sched_cpu {
	uint64_t idle, switches;
	uint64_t missed_switches; /* whoever left the CPU was not the last one seen to take it */
	bool idle_is_unknown;

	uint64_t switched_at;
	int32_t tid;
	uint32_t shown_thread;
};

struct schedule_options {
	unsigned step_kinds; /* a bit for each kind that on_step is given */
	struct tacho_error *(*on_step)(void *context, const struct sched_step *step);
	void *context;
	bool stacks, only_idle, linear_buckets;
	const char *priorities; /* as "0-99,120"; NULL: all */
};

/* All zeros is an empty one. */
struct schedule {
	struct span_reader reader;
	VEC(struct sched_thread) threads; /* as the tracker numbers them */
	VEC(struct sched_cpu) cpus;
	uint64_t elapsed;

	struct schedule_options options;
	struct filter filter;
	int_vec priorities;
	struct tracepoint_roles roles;
	bool saw_idle_task;
	struct arena arena;
};

/* Reads the whole stream, and applies its filter to the results. */
MUST_CHECK struct tacho_error *schedule_load(struct schedule *schedule, struct stream *stream,
					     const struct schedule_options *options);
/* Says what the recording left unknown. */
void schedule_state_trust(const struct schedule *schedule, const struct notes *notes);
void schedule_free(struct schedule *schedule);

/* False for a thread that the filter leaves out, or that was only seen from outside. */
bool schedule_shows(const struct schedule *schedule, uint32_t thread);
MUST_CHECK struct tacho_error *schedule_task(struct schedule *schedule, uint32_t thread,
					     const struct sched_task **task);
/* False where only chosen tasks were recorded, so that nothing is known of a CPU between them. */
bool schedule_covers_cpus(const struct schedule *schedule);
