/* The summary: a table for each thread in perf's layout, or one of all the files. */
#include "base/escape.h"
#include "table/json.h"
#include "table/text.h"
#include "view/trace/trace_view.h"

#include <inttypes.h>

#define TIME_COLUMN(key, title, least)                                       \
	{                                                                    \
		.name = (key), .header = (title), .width = (least), .gap = 1 \
	}

enum { ERRNO_COLUMN = 10 };

static const struct table_column columns[] = {
	{.name = "name", .header = "syscall", .width = -15, .gap = 3, .fits_cells = true},
	{.name = "calls", .header = "calls", .width = 8, .gap = 1},
	{.name = "errors", .header = "errors", .width = 6, .gap = 1},
	TIME_COLUMN("total", "total", 9),
	TIME_COLUMN("min", "min", 9),
	TIME_COLUMN("mean", "avg", 9),
	TIME_COLUMN("max", "max", 9),
	{.name = "stddev_percent", .header = "stddev", .width = 10, .gap = 1},
	TIME_COLUMN("p50", "median", 9),
	TIME_COLUMN("p99", "p99", 9),
	[ERRNO_COLUMN] = {.name = "errnos"},
	{.name = "file", .header = "file", .width = -1, .gap = 2},
};

static const struct table_column errno_columns[] = {{.name = "name"}, {.name = "count"}};

/* Programs get nanoseconds, and people milliseconds. */
static struct cell time_cell(struct arena *arena, const struct call_statistics *row, uint64_t time)
{
	uint64_t microseconds = (time + NS_PER_US / 2) / NS_PER_US;

	if (!row->durations.count)
		return (struct cell){.kind = CELL_UNKNOWN};
	return COUNT_CELL(time, .shown = arena_format(arena, "%" PRIu64 ".%03" PRIu64,
						      microseconds / 1000, microseconds % 1000));
}

static int compare_errnos(const void *a, const void *b)
{
	return COMPARE(((const struct errno_count *)a)->number,
		       ((const struct errno_count *)b)->number);
}

static struct tacho_error *add_row(struct table *table, struct call_statistics *row,
				   const char *file)
{
	struct arena *arena = table->arena;
	struct distribution *durations = &row->durations;
	struct table *errnos = TABLE_NEW(arena, errno_columns);

	VEC_SORT(&row->errnos, compare_errnos);
	VEC_FOREACH(each, &row->errnos)
		TRY(TABLE_ADD(errnos,
			      TEXT_CELL(errno_name(each->number)
						?: arena_format(arena, "%d", each->number)),
			      COUNT_CELL(each->count)));
	return TABLE_ADD(table, TEXT_CELL(row->signature->name), COUNT_CELL(row->calls),
			 COUNT_CELL(row->errors), time_cell(arena, row, durations->sum),
			 time_cell(arena, row, distribution_percentile(durations, 0)),
			 time_cell(arena, row, durations->sum / MAX(durations->count, 1)),
			 time_cell(arena, row, durations->most),
			 PERCENT_CELL(durations->count ? call_statistics_spread(row) : NAN),
			 time_cell(arena, row, distribution_percentile(durations, 50)),
			 time_cell(arena, row, distribution_percentile(durations, 99)),
			 TABLE_CELL(errnos), file ? TEXT_CELL(file) : NO_CELL);
}

static struct tacho_error *print_errnos(const struct table *table, size_t row, struct out *out)
{
	const struct table *errnos = table->cells[row * table->column_count + ERRNO_COLUMN].table;

	for (const struct cell *cells = errnos->cells;
	     cells && cells < errnos->cells + errnos->row_count * errnos->column_count;
	     cells += errnos->column_count)
		out_printf(out, "\t\t\t\t%s: %" PRIu64 "\n", cells[0].text, cells[1].count);
	return NULL;
}

static struct tacho_error *print_calls(const struct trace_view *view, const struct table *table)
{
	int width = -columns[0].width;

	for (size_t row = 0; row < table->row_count; row++)
		width = MAX(width,
			    (int)terminal_text_width(table->cells[row * table->column_count].text));
	out_printf(view->out,
		   "   %-*s    calls  errors  total       min       avg       max       stddev    "
		   "median       p99%s\n"
		   "   %*s                   (msec)    (msec)    (msec)    (msec)        (%%)    "
		   "(msec)    (msec)\n   ",
		   width, "syscall", view->summary.mode == SUMMARY_BY_FILE ? "  file" : "", width,
		   "");
	out_repeat(view->out, '-', width);
	out_text(view->out, " --------  ------ -------- --------- --------- ---------     ------ "
			    "--------- ---------\n");
	TRY(table_print(view->out, table,
			&(struct text_style){.hides_header = true,
					     .after_row = view->options.lists_errnos ? print_errnos
										     : NULL}));
	out_text(view->out, "\n\n");
	return NULL;
}

struct group_table {
	struct summary_group group;
	struct table *calls;
};

static struct tacho_error *print_group(const struct trace_view *view,
				       const struct group_table *table)
{
	const struct summary_group *group = &table->group;
	struct out *out = view->out;

	out_char(out, ' ');
	if (view->summary.mode == SUMMARY_BY_THREAD) {
		out_terminal_text(out, group->name, 0);
		out_printf(out, " (%d), %" PRIu64 " events, ", group->tid, group->events);
		out_fixed(out, percent_of((double)group->events, (double)view->summary.events), 0,
			  1);
		out_char(out, '%');
	} else {
		out_printf(out, "total, %" PRIu64 " events", group->events);
	}
	if (group->major_faults)
		out_printf(out, ", %" PRIu64 " majfaults", group->major_faults);
	if (group->minor_faults)
		out_printf(out, ", %" PRIu64 " minfaults", group->minor_faults);
	out_text(out, "\n\n");
	return table->calls->row_count ? print_calls(view, table->calls) : NULL;
}

static struct tacho_error *add_group_to_json(struct trace_view *view,
					     const struct group_table *table)
{
	const struct summary_group *group = &table->group;
	struct json_out *json = &view->json;

	json_out_begin_object(json, NULL);
	if (view->summary.mode == SUMMARY_BY_THREAD) {
		json_out_string(json, "comm", group->name);
		json_out_i64(json, "pid", group->pid);
		json_out_i64(json, "tid", group->tid);
	}
	json_out_u64(json, "events", group->events);
	json_out_u64(json, "major_faults", group->major_faults);
	json_out_u64(json, "minor_faults", group->minor_faults);
	TRY(json_out_table(json, "syscalls", table->calls));
	json_out_end_object(json);
	return NULL;
}

/* The busiest comes last, where it stays on the screen. */
static int compare_groups(const void *first, const void *second)
{
	const struct summary_group *a = &((const struct group_table *)first)->group,
				   *b = &((const struct group_table *)second)->group;

	return COMPARE(a->events, b->events) ?: COMPARE(a->tid, b->tid);
}

struct tacho_error *trace_print_summary(struct trace_view *view)
{
	AUTO(arena_free) struct arena arena = {0};
	struct syscall_summary *summary = &view->summary;
	bool by_file = summary->mode == SUMMARY_BY_FILE;
	size_t count = by_file ? 1 : summary->groups.count;
	struct group_table *tables = arena_array(&arena, count + 1, sizeof(*tables));

	TRY_ALLOC(tables);
	for (size_t i = 0; i < count; i++) {
		tables[i].group = by_file ? (struct summary_group){.events = summary->events}
					  : summary->groups.items[i];
		TRY_ALLOC(tables[i].calls = TABLE_NEW(&arena, columns));
	}
	syscall_summary_sort(summary);
	VEC_FOREACH(row, &summary->rows) {
		struct table *calls = tables[by_file ? 0 : row->group].calls;

		if (view->options.max_rows && calls->row_count == view->options.max_rows)
			view->rows_left_out++;
		else
			TRY(add_row(calls, row,
				    by_file ? summary->groups.items[row->group].name : NULL));
	}
	qsort(tables, count, sizeof(*tables), compare_groups);
	if (view->options.json)
		json_out_begin_array(&view->json, "summary");
	else
		out_text(view->out, "\n Summary of events:\n\n");
	for (size_t i = 0; i < count; i++)
		TRY(view->options.json ? add_group_to_json(view, &tables[i])
				       : print_group(view, &tables[i]));
	if (view->options.json)
		json_out_end_array(&view->json);
	return NULL;
}
