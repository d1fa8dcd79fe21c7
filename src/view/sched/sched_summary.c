/* The sums that follow 'sched timehist', by thread and by CPU. */
#include "view/sched/sched_view.h"

#include "stream/interval_filter.h"

static int compare_runtimes(const void *a, const void *b, void *context)
{
	const struct sched_thread *threads = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return threads[left].runtime != threads[right].runtime
		       ? COMPARE(threads[right].runtime, threads[left].runtime)
		       : COMPARE(left, right);
}

/* perf's "stddev": the standard error of the mean run, as a share of it. */
static double relative_error(const struct sched_thread *thread)
{
	double count = (double)thread->runs.count, mean = (double)thread->runs.total / count;

	return count < 2 ? 0
			 : percent_of(sqrt(MAX(thread->run_squares / count - mean * mean, 0) /
					   (count - 1)),
				      mean);
}

static struct tacho_error *add_thread(struct schedule *schedule, uint32_t index,
				      struct table *table)
{
	const struct tracked_thread *all = schedule->reader.tracker.threads.items;
	const struct sched_thread *thread = &schedule->threads.items[index];
	const struct interval_sum *runs = &thread->runs;
	const struct sched_task *task;

	TRY(schedule_task(schedule, index, &task));
	return TABLE_ADD(table, TEXT_CELL(task->comm, .shown = task->label),
			 task->pid > 0 ? INTEGER_CELL(task->pid) : NO_CELL, INTEGER_CELL(task->tid),
			 all[index].parent == NO_THREAD ? (struct cell){.kind = CELL_UNKNOWN}
							: INTEGER_CELL(all[all[index].parent].tid),
			 COUNT_CELL(runs->count), TIME_CELL(runs->total, IN_MS),
			 TIME_CELL(runs->shortest, IN_MS),
			 TIME_CELL(interval_sum_mean(runs), IN_MS), TIME_CELL(runs->longest, IN_MS),
			 NUMBER_CELL(relative_error(thread), .decimals = 2),
			 COUNT_CELL(thread->migrations));
}

static struct tacho_error *add_cpus(const struct schedule *schedule, struct table *table)
{
	for (size_t i = 0; i < schedule->cpus.count; i++) {
		const struct sched_cpu *cpu = &schedule->cpus.items[i];
		bool is_known =
			cpu->switches && !cpu->idle_is_unknown && schedule_covers_cpus(schedule);

		if (interval_filter_has_cpu(&schedule->filter, (int)i))
			TRY(TABLE_ADD(table, COUNT_CELL(i),
				      TIME_CELL(is_known ? cpu->idle : UNKNOWN_TIME, IN_MS),
				      PERCENT_CELL(is_known ? percent_of((double)cpu->idle,
									 (double)schedule->elapsed)
							    : NAN)));
	}
	return NULL;
}

struct tacho_error *sched_summarise(struct schedule *schedule, struct sched_summary *summary)
{
	static const struct table_column thread_columns[] = {
		{.name = "comm", .header = "comm", .width = 30, .fits_cells = true},
		{.name = "pid"},
		{.name = "tid"},
		{.name = "parent", .header = "parent", .width = 7, .gap = 1},
		{.name = "count", .header = "sched-in", .width = 10, .gap = 1},
		{.name = "runtime", .header = "run-time", .width = 12, .gap = 1},
		{.name = "min_run", .header = "min-run", .width = 10, .gap = 1},
		{.name = "avg_run", .header = "avg-run", .width = 11, .gap = 1},
		{.name = "max_run", .header = "max-run", .width = 11, .gap = 1},
		{.name = "stddev", .header = "stddev", .width = 7, .gap = 1},
		{.name = "migrations", .header = "migrations", .width = 11, .gap = 1},
	};
	static const struct table_column cpu_columns[] = {
		{.name = "cpu", .header = "CPU", .width = 4},
		{.name = "idle", .header = "Idle (msec)", .width = 12, .gap = 1},
		{.name = "idle_share", .header = "Share", .width = 8, .gap = 1},
	};
	static const struct table_column total_columns[] = {
		{.name = "threads", .header = "Total number of unique tasks", .gap = 2},
		{.name = "switches", .header = "Total number of context switches", .gap = 2},
		{.name = "runtime", .header = "Total run time (msec)", .gap = 2},
		{.name = "elapsed", .header = "Total scheduling time (msec)", .gap = 2},
	};
	AUTO_VEC u32_vec order = {0};
	struct interval_sum runs = {0};

	TRY_ALLOC((summary->threads = TABLE_NEW(&schedule->arena, thread_columns)) &&
		  (summary->cpus = TABLE_NEW(&schedule->arena, cpu_columns)) &&
		  (summary->totals = TABLE_NEW(&schedule->arena, total_columns)));
	for (uint32_t i = 0; i < schedule->threads.count; i++)
		if (schedule_shows(schedule, i) && schedule->threads.items[i].runs.count)
			TRY(VEC_PUSH(&order, i));
	if (order.count)
		qsort_r(order.items, order.count, sizeof(*order.items), compare_runtimes,
			schedule->threads.items);
	VEC_FOREACH(index, &order) {
		TRY(add_thread(schedule, *index, summary->threads));
		interval_sum_merge(&runs, &schedule->threads.items[*index].runs);
	}
	TRY(add_cpus(schedule, summary->cpus));
	summary->totals->shape = TABLE_OF_ONE_ROW;
	return TABLE_ADD(summary->totals, COUNT_CELL(order.count), COUNT_CELL(runs.count),
			 TIME_CELL(runs.total, IN_MS), TIME_CELL(schedule->elapsed, IN_MS));
}

struct tacho_error *print_sched_summary(struct out *out, const struct sched_summary *summary)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	struct cell cell;

	out_text(out, "\nRuntime summary (times in msec, stddev in %)\n");
	TRY(table_print(out, summary->threads, &(struct text_style){0}));
	out_text(out, "\nIdle stats:\n");
	for (size_t row = 0; row < summary->cpus->row_count; row++) {
		const struct cell *cells = summary->cpus->cells + row * summary->cpus->column_count;

		out_printf(out, "    CPU %2u ", (unsigned)cells[0].count);
		if (cells[1].kind == CELL_UNKNOWN)
			out_text(
				out,
				"unknown, since the recording does not have all of its switches\n");
		else
			out_printf(out, "idle for %10s  msec  (%6.2f%%)\n", cells[1].shown,
				   cells[2].number);
	}
	out_char(out, '\n');
	for (size_t i = 0; i < summary->totals->column_count; i++) {
		TRY(table_cell(summary->totals, 0, i, &scratch, &cell));
		out_printf(out, "%32s: %s\n", summary->totals->columns[i].header,
			   cell_text(&cell, &scratch));
	}
	return NULL;
}
