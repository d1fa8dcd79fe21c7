/* How long tasks waited for a CPU. */
#include "view/sched/sched_view.h"

#include <inttypes.h>

enum { BY_MEAN, BY_LONGEST, BY_COUNT, BY_RUNTIME, BY_TID };

struct latency_row {
	struct ranks ranks;
	const struct tracked_thread *first;
	uint64_t threads, runtime, unknown;
	struct interval_sum delays;
};

typedef VEC(struct latency_row) latency_row_vec;

struct tacho_error *sched_latency_parse_sort(void *order, const char *text)
{
	return rank_order_parse(
		text, (const char *const[]){"avg", "max", "switch", "runtime", "pid", NULL}, order);
}

static struct tacho_error *gather(const struct schedule *schedule, bool by_thread,
				  latency_row_vec *rows)
{
	AUTO(interner_free) struct interner names = {0};

	for (uint32_t i = 0; i < schedule->threads.count; i++) {
		const struct tracked_thread *known = &schedule->reader.tracker.threads.items[i];
		const struct sched_thread *thread = &schedule->threads.items[i];
		uint32_t index = (uint32_t)rows->count;

		if (!schedule_shows(schedule, i) || (!thread->runtime && !thread->delays.count))
			continue;
		if (!by_thread)
			TRY(intern_string(&names, known->comm, &index));
		if (index == rows->count)
			TRY(VEC_PUSH(rows, (struct latency_row){.ranks.place = i, .first = known}));
		ASSUME(rows->items);
		struct latency_row *row = &rows->items[index];

		row->threads++;
		row->runtime += thread->runtime;
		row->unknown += known->totals[SPAN_UNKNOWN];
		interval_sum_merge(&row->delays, &thread->delays);
		row->ranks.of[BY_MEAN] = interval_sum_mean(&row->delays);
		row->ranks.of[BY_LONGEST] = row->delays.longest;
		row->ranks.of[BY_COUNT] = row->delays.count;
		row->ranks.of[BY_RUNTIME] = row->runtime;
		row->ranks.of[BY_TID] = (uint64_t)row->first->tid;
	}
	return NULL;
}

static struct tacho_error *add_row(struct table *table, const struct latency_row *row)
{
	const struct interval_sum *delays = &row->delays;
	const struct tracked_thread *first = row->first;
	bool is_one = row->threads == 1;
	const char *label =
		is_one ? arena_format(table->arena, "%s:%d", first->comm, first->tid)
		       : arena_format(table->arena, "%s:(%" PRIu64 ")", first->comm, row->threads);

	return TABLE_ADD(
		table, TEXT_CELL(first->comm, .shown = label),
		is_one && first->pid > 0 ? INTEGER_CELL(first->pid) : NO_CELL,
		is_one ? INTEGER_CELL(first->tid) : NO_CELL, COUNT_CELL(row->threads),
		TIME_CELL(row->runtime, IN_ANY_UNIT), COUNT_CELL(delays->count),
		COUNT_CELL(delays->total),
		TIME_CELL(unknown_if_empty(delays, interval_sum_mean(delays)), IN_ANY_UNIT),
		TIME_CELL(unknown_if_empty(delays, delays->longest), IN_ANY_UNIT),
		TIME_CELL(unknown_if_empty(delays, delays->longest_start), IN_SECONDS_MARKED),
		TIME_CELL(unknown_if_empty(delays, delays->longest_end), IN_SECONDS_MARKED),
		COUNT_CELL(row->unknown));
}

struct tacho_error *sched_latency_table(struct schedule *schedule, struct rank_order order,
					bool by_thread, struct table **tasks, struct table **total)
{
	static const struct table_column columns[] = {
		{.name = "comm", .header = "Task", .width = -23, .fits_cells = true},
		{.name = "pid"},
		{.name = "tid"},
		{.name = "threads"},
		{.name = "runtime", .header = "Runtime", .width = 14, .gap = 1},
		{.name = "count", .header = "Count", .width = 8, .gap = 1},
		{.name = "total_delay"},
		{.name = "avg_delay", .header = "Avg delay", .width = 15, .gap = 1},
		{.name = "max_delay", .header = "Max delay", .width = 15, .gap = 1},
		{.name = "max_delay_start", .header = "Max delay start", .width = 21, .gap = 1},
		{.name = "max_delay_end", .header = "Max delay end", .width = 21, .gap = 1},
		{.name = "unknown"},
	};
	static const struct table_column total_columns[] = {
		{.header = "", .width = -24, .gap = 2},
		{.header = ""},
		{.name = "runtime", .header = "Runtime", .width = 14, .gap = 1},
		{.header = "", .gap = 1},
		{.name = "count", .header = "Count", .width = 8, .gap = 1},
		{.header = "", .gap = 1},
	};
	AUTO_VEC latency_row_vec rows = {0};
	uint64_t runtime = 0, count = 0;

	TRY(gather(schedule, by_thread, &rows));
	RANK_ROWS(&rows, order);
	TRY_ALLOC((*tasks = TABLE_NEW(&schedule->arena, columns)) &&
		  (*total = TABLE_NEW(&schedule->arena, total_columns)));
	VEC_FOREACH(row, &rows) {
		TRY(add_row(*tasks, row));
		runtime += row->runtime;
		count += row->delays.count;
	}
	(*total)->shape = TABLE_OF_ONE_ROW;
	return TABLE_ADD(*total, TEXT_CELL("TOTAL:"), TEXT_CELL("|"),
			 TIME_CELL(runtime, IN_ANY_UNIT), TEXT_CELL("|"), COUNT_CELL(count),
			 TEXT_CELL("|"));
}

static uint64_t bucket_start(const struct schedule *schedule, size_t bucket)
{
	if (bucket == DELAY_BUCKETS)
		return UNKNOWN_TIME;
	if (schedule->options.linear_buckets)
		return bucket * LINEAR_BUCKET_NS;
	return bucket ? NS_PER_US << (bucket - 1) : 0;
}

struct tacho_error *sched_delay_histogram(struct schedule *schedule, struct table **table)
{
	static const char bar[] = "########################################";
	static const struct table_column columns[] = {
		{.name = "from", .header = "Delay from", .width = 10},
		{.name = "below", .header = "below", .width = 10, .gap = 1},
		{.name = "count", .header = "Count", .width = 10, .gap = 1},
		{.name = "share", .header = "Pct", .width = 7, .gap = 1},
		{.header = "Histogram Graph", .width = -(int)sizeof(bar) + 1, .gap = 1},
	};
	uint64_t counts[DELAY_BUCKETS] = {0}, total = 0;

	for (uint32_t i = 0; i < schedule->threads.count; i++) {
		for (size_t bucket = 0; bucket < DELAY_BUCKETS && schedule_shows(schedule, i);
		     bucket++) {
			counts[bucket] += schedule->threads.items[i].delay_buckets[bucket];
			total += schedule->threads.items[i].delay_buckets[bucket];
		}
	}
	TRY_ALLOC(*table = TABLE_NEW(&schedule->arena, columns));
	for (size_t i = 0; i < DELAY_BUCKETS; i++)
		if (counts[i])
			TRY(TABLE_ADD(*table,
				      TIME_CELL(bucket_start(schedule, i), IN_ANY_UNIT_BRIEFLY),
				      TIME_CELL(bucket_start(schedule, i + 1), IN_ANY_UNIT_BRIEFLY),
				      COUNT_CELL(counts[i]),
				      PERCENT_CELL(percent_of((double)counts[i], (double)total)),
				      TEXT_CELL(bar + sizeof(bar) - 1 -
						MAX(counts[i] * (sizeof(bar) - 1) / total, 1))));
	return NULL;
}
