#include "view/kwork/kwork_view.h"

#include <inttypes.h>

struct kwork_row {
	struct ranks ranks;
	const struct kwork_item *item;
};

struct tacho_error *kwork_parse_run_sort(void *order, const char *text)
{
	return rank_order_parse(text, (const char *const[]){"runtime", "max", "count", NULL},
				order);
}

struct tacho_error *kwork_parse_delay_sort(void *order, const char *text)
{
	return rank_order_parse(text, (const char *const[]){"avg", "max", "count", NULL}, order);
}

#define SUM_COLUMNS(first_name, first_header, what)                                      \
	{.name = "name", .header = "Kwork Name", .width = -30, .fits_cells = true},      \
		{.name = "kind"}, {.name = "number"},                                    \
		{.name = "cpu", .header = "Cpu", .width = 4, .gap = 1},                  \
		{.name = (first_name), .header = (first_header), .width = 13, .gap = 1}, \
		{.name = "count", .header = "Count", .width = 9, .gap = 1},              \
		{.name = "max_" what, .header = "Max " what, .width = 13, .gap = 1},     \
		{.name = "max_" what "_start",                                           \
		 .header = "Max " what " start",                                         \
		 .width = 19,                                                            \
		 .gap = 1},                                                              \
		{.name = "max_" what "_end", .header = "Max " what " end", .width = 19, .gap = 1},

static struct cell number_cell(const struct kwork_item *item)
{
	return item->kind == KWORK_WORKQUEUE ? NO_CELL : INTEGER_CELL(item->number);
}

struct tacho_error *kwork_table(struct kwork *kwork, bool of_delays, struct rank_order order,
				struct table **table)
{
	static const struct table_column run_columns[] = {
		SUM_COLUMNS("runtime", "Total Runtime", "runtime")};
	static const struct table_column delay_columns[] = {
		SUM_COLUMNS("avg_delay", "Avg delay", "delay")};
	AUTO_VEC VEC(struct kwork_row) rows = {0};

	VEC_FOREACH(item, &kwork->items) {
		const struct interval_sum *sum = of_delays ? &(*item)->delays : &(*item)->runs;
		struct kwork_row row = {
			.ranks = {.of = {of_delays ? interval_sum_mean(sum) : sum->total,
					 sum->longest, sum->count},
				  .place = rows.count},
			.item = *item};

		if (sum->count)
			TRY(VEC_PUSH(&rows, row));
	}
	RANK_ROWS(&rows, order);
	TRY_ALLOC(*table = table_new(&kwork->arena, of_delays ? delay_columns : run_columns,
				     ARRAY_SIZE(run_columns)));
	VEC_FOREACH(row, &rows) {
		const struct kwork_item *item = row->item;
		const struct interval_sum *sum = of_delays ? &item->delays : &item->runs;

		TRY(TABLE_ADD(*table, TEXT_CELL(item->name, .shown = item->label),
			      TEXT_CELL(kwork_class_name(item->kind)), number_cell(item),
			      INTEGER_CELL(item->cpu,
					   .shown = arena_format(&kwork->arena, "%04d", item->cpu)),
			      TIME_CELL(row->ranks.of[0], IN_MS_MARKED), COUNT_CELL(sum->count),
			      TIME_CELL(sum->longest, IN_MS_MARKED),
			      TIME_CELL(sum->longest_start, IN_SECONDS_MARKED),
			      TIME_CELL(sum->longest_end, IN_SECONDS_MARKED)));
	}
	return NULL;
}

enum { TOTAL_COUNT, TOTAL_RUNTIME, TOTAL_SHARE, TOTAL_ELAPSED };

struct tacho_error *kwork_totals(struct kwork *kwork, struct table **totals)
{
	static const struct table_column columns[] = {
		{.name = "count", .header = "Total count", .gap = 2},
		{.name = "runtime", .header = "Total runtime (msec)", .gap = 2},
		{.name = "share", .header = "Of one CPU", .gap = 2},
		{.name = "elapsed", .header = "Total time span (msec)", .gap = 2},
	};
	struct interval_sum runs = {0};

	VEC_FOREACH(item, &kwork->items)
		interval_sum_merge(&runs, &(*item)->runs);
	TRY_ALLOC(*totals = TABLE_NEW(&kwork->arena, columns));
	(*totals)->shape = TABLE_OF_ONE_ROW;
	return TABLE_ADD(*totals, COUNT_CELL(runs.count), TIME_CELL(runs.total, IN_MS),
			 PERCENT_CELL(percent_of((double)runs.total, (double)kwork->elapsed)),
			 TIME_CELL(kwork->elapsed, IN_MS));
}

void print_kwork_totals(struct out *out, const struct table *totals)
{
	const struct cell *cells = totals->cells;

	out_printf(out, "  Total count            : %9" PRIu64 "\n", cells[TOTAL_COUNT].count);
	out_printf(out, "  Total runtime   (msec) : %9s (%.3f%% of one CPU)\n",
		   cells[TOTAL_RUNTIME].shown, cells[TOTAL_SHARE].number);
	out_printf(out, "  Total time span (msec) : %9s\n", cells[TOTAL_ELAPSED].shown);
}

enum {
	RUN_START,
	RUN_END,
	RUN_CPU,
	RUN_NAME,
	RUN_KIND,
	RUN_NUMBER,
	RUN_TIME,
	RUN_DELAY,
	RUN_FIELDS
};

static struct tacho_error *run_cell(const struct table *table, size_t row, size_t column,
				    struct cell_scratch *scratch, struct cell *cell)
{
	const struct kwork_run *run = row_feed_row(table, row);

	switch (column) {
	case RUN_START:
	case RUN_END:
		return scratch_time_cell(scratch, column == RUN_END ? run->end : run->start,
					 IN_SECONDS, cell);
	case RUN_CPU:
		*cell = scratch_cpu_cell(scratch, run->item->cpu);
		return NULL;
	case RUN_NAME:
		*cell = TEXT_CELL(run->item->name, .shown = run->item->label);
		return NULL;
	case RUN_KIND:
		*cell = TEXT_CELL(kwork_class_name(run->item->kind));
		return NULL;
	case RUN_NUMBER:
		*cell = number_cell(run->item);
		return NULL;
	default:
		return scratch_time_cell(scratch,
					 column == RUN_DELAY ? run->delay : run->end - run->start,
					 IN_MS, cell);
	}
}

struct tacho_error *kwork_feed_start(struct row_feed *feed)
{
	static const struct table_column columns[] = {
		[RUN_START] = {.name = "start", .header = "Runtime start", .width = 17, .gap = 1},
		[RUN_END] = {.name = "end", .header = "Runtime end", .width = 17, .gap = 2},
		[RUN_CPU] = {.name = "cpu", .header = "Cpu", .width = -6, .gap = 2},
		[RUN_NAME] = {.name = "name", .header = "Kwork name", .width = -30, .gap = 2},
		[RUN_KIND] = {.name = "kind"},
		[RUN_NUMBER] = {.name = "number"},
		[RUN_TIME] = {.name = "runtime", .header = "Runtime", .width = 10, .gap = 2},
		[RUN_DELAY] = {.name = "delay", .header = "Delaytime", .width = 10, .gap = 2},
	};
	static const char *const second_headers[RUN_FIELDS] = {
		[RUN_NAME] = "(TYPE)NAME:NUM", [RUN_TIME] = "(msec)", [RUN_DELAY] = "(msec)"};

	return row_feed_start(feed,
			      &(struct table){.columns = columns,
					      .column_count = RUN_FIELDS,
					      .cell = run_cell,
					      .is_thread_safe = true},
			      sizeof(struct kwork_run), second_headers);
}

struct tacho_error *kwork_feed_add(void *feed, const struct kwork_run *run)
{
	return row_feed_add(feed, run);
}
