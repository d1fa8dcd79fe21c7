/* A column for each CPU, and a row each time that one of them changes hands. */
#include "view/sched/sched_view.h"

#include "base/text.h"
#include "stream/interval_filter.h"

#include <stdio.h>

struct cpu_map_row {
	uint64_t time;
	const struct sched_task *task;
	const char *cpus, *legend;
	int cpu;
};

static const struct table_column columns[] = {
	{.header = "", .gap = 2}, {.name = "time", .header = "", .width = 13, .gap = 1},
	{.header = "", .gap = 1}, {.name = "cpu"},
	{.name = "comm"},         {.name = "pid"},
	{.name = "tid"},
};

static struct tacho_error *cell_of(const struct table *table, size_t index, size_t column,
				   struct cell_scratch *scratch, struct cell *cell)
{
	const struct cpu_map_row *row = row_feed_row(table, index);
	const struct cell cells[] = {
		TEXT_CELL(row->cpus),
		NO_CELL,
		TEXT_CELL(row->legend),
		INTEGER_CELL(row->cpu),
		TEXT_CELL(row->task->comm),
		row->task->pid >= 0 ? INTEGER_CELL(row->task->pid) : NO_CELL,
		INTEGER_CELL(row->task->tid),
	};

	*cell = cells[column];
	return column == 1 ? scratch_time_cell(scratch, row->time, IN_SECONDS, cell) : NULL;
}

struct tacho_error *cpu_map_start(struct cpu_map *map, struct row_feed *feed,
				  const struct recording_info *info)
{
	map->feed = feed;
	map->line = OUT_MEMORY;
	TRY(VEC_EXTEND_TO(&map->running, MIN(info->cpus_online, CPU_LIMIT)));
	if (map->task_names)
		TRY(text_split(&map->arena, map->task_names, ",", &map->names));
	return row_feed_start(feed,
			      &(struct table){.columns = columns,
					      .column_count = ARRAY_SIZE(columns),
					      .cell = cell_of,
					      .is_thread_safe = true},
			      sizeof(struct cpu_map_row), NULL);
}

static bool is_chosen(const struct cpu_map *map, const struct sched_task *task)
{
	const struct filter *filter = &map->schedule->filter;

	if (!task || !interval_filter_has_thread(filter, task->pid, task->tid, task->comm))
		return false;
	VEC_FOREACH(name, &map->names)
		if (map->is_fuzzy ? strstr(task->comm, *name) != NULL
				  : text_equal(task->comm, *name))
			return true;
	return !map->names.count;
}

/* A thread gets its mark when it is first shown, and is explained again after a change of name. */
static struct tacho_error *mark_of(struct cpu_map *map, const struct sched_task *task,
				   struct out *legend, const char **text)
{
	enum { LETTERS = 26, MARK_LIMIT = LETTERS * 1000000 };

	*text = !task ? "" : task->thread == NO_THREAD ? "." : "-";
	if (!task || task->thread == NO_THREAD || !is_chosen(map, task))
		return NULL;
	TRY(VEC_EXTEND_TO(&map->marks, (size_t)task->thread + 1));
	struct cpu_map_mark *mark = &map->marks.items[task->thread];

	if (!mark->explained_as) {
		unsigned number = (unsigned)(map->mark_count++ % MARK_LIMIT);

		snprintf(mark->text, sizeof(mark->text), "%c%u", 'A' + number % LETTERS,
			 number / LETTERS);
	}
	if (!mark->explained_as || !text_equal(mark->explained_as->comm, task->comm))
		out_printf(legend, " %s => %s:%d", mark->text, task->comm, task->tid);
	mark->explained_as = task;
	*text = mark->text;
	return NULL;
}

struct tacho_error *cpu_map_add(void *context, const struct sched_step *step)
{
	struct cpu_map *map = context;
	const struct filter *filter = &map->schedule->filter;
	struct cpu_map_row row = {.time = step->time, .task = step->task, .cpu = step->cpu};
	AUTO_OUT struct out legend = OUT_MEMORY;
	uint64_t inside;

	TRY(VEC_EXTEND_TO(&map->running, (size_t)step->cpu + 1));
	bool is_shown = is_chosen(map, step->task) || is_chosen(map, map->running.items[step->cpu]);

	map->running.items[step->cpu] = step->task;
	if (!is_shown || !interval_filter_has_cpu(filter, step->cpu) ||
	    !interval_filter_clip(filter, step->time, step->time, &inside))
		return NULL;
	map->line.length = 0;
	for (int cpu = 0; (size_t)cpu < map->running.count; cpu++) {
		const char *mark;

		if (!interval_filter_has_cpu(filter, cpu) ||
		    (map->is_compact && !map->running.items[cpu]))
			continue;
		TRY(mark_of(map, map->running.items[cpu], &legend, &mark));
		out_char(&map->line, cpu == step->cpu ? '*' : ' ');
		out_padded(&map->line, mark, -3);
	}
	TRY_ALLOC(!map->line.failure && !legend.failure);
	row.cpus = arena_string(&map->feed->texts, out_string(&map->line));
	row.legend = legend.length ? arena_format(&map->feed->texts, "secs%s", out_string(&legend))
				   : "secs";
	TRY_ALLOC(row.cpus && row.legend);
	return row_feed_add(map->feed, &row);
}

void cpu_map_free(struct cpu_map *map)
{
	VEC_FREE(&map->names);
	VEC_FREE(&map->running);
	VEC_FREE(&map->marks);
	out_free(&map->line);
	arena_free(&map->arena);
}
