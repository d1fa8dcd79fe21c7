/* A row for each run of a task, and on request for each wake-up and migration. */
#include "view/sched/sched_view.h"

#include "analysis/sched/switch_frames.h"

enum timehist_field {
	AT_TIME,
	AT_EVENT,
	AT_CPU,
	AT_CPU_MARK,
	AT_TASK,
	AT_PID,
	AT_TID,
	AT_PRIORITY,
	AT_WAIT,
	AT_DELAY,
	AT_RUN,
	AT_PRE_MIGRATION,
	AT_STATE,
	AT_OTHER_COMM,
	AT_OTHER_TID,
	AT_WAKER,
	AT_FROM_CPU,
	AT_TO_CPU,
	AT_STACK,
	AT_REMARK,
	TIMEHIST_FIELDS
};

static const struct table_column all_columns[] = {
	[AT_TIME] = {.name = "time", .header = "time", .width = 15},
	[AT_EVENT] = {.name = "event"},
	[AT_CPU] = {.name = "cpu", .header = "cpu", .width = 6, .gap = 1},
	[AT_CPU_MARK] = {.header = "cpus", .gap = 2},
	[AT_TASK] = {.name = "comm", .header = "task name", .width = -30, .gap = 2},
	[AT_PID] = {.name = "pid"},
	[AT_TID] = {.name = "tid"},
	[AT_PRIORITY] = {.name = "prio", .header = "prio", .width = -8, .gap = 2},
	[AT_WAIT] = {.name = "wait", .header = "wait time", .width = 9, .gap = 2},
	[AT_DELAY] = {.name = "delay", .header = "sch delay", .width = 9, .gap = 2},
	[AT_RUN] = {.name = "run", .header = "run time", .width = 9, .gap = 2},
	[AT_PRE_MIGRATION] = {.name = "pre_migration", .header = "pre-mig time", .gap = 2},
	[AT_STATE] = {.name = "state", .header = "state", .gap = 2},
	[AT_OTHER_COMM] = {.name = "other_comm"},
	[AT_OTHER_TID] = {.name = "other_tid"},
	[AT_WAKER] = {.name = "waker"},
	[AT_FROM_CPU] = {.name = "from_cpu"},
	[AT_TO_CPU] = {.name = "to_cpu"},
	[AT_STACK] = {.name = "stack"},
	[AT_REMARK] = {.header = "", .gap = 2},
};

static const char *waker_name(const struct sched_step *step)
{
	switch (step->waker_kind) {
	case WAKER_TIMER:
		return "<timer>";
	case WAKER_DEVICE:
		return "<device>";
	default:
		return "<interrupt>";
	}
}

static const uint32_t *stack_of(const struct timehist *timehist, const struct sched_step *step,
				size_t *depth)
{
	const uint32_t *frames =
		stack_beyond_switch(&timehist->schedule->reader, step->stack, depth);

	*depth = MIN(*depth, (size_t)timehist->max_stack);
	return frames;
}

static const char *frame_name(const struct timehist *timehist, uint32_t frame)
{
	const char *name = frame_function(&timehist->schedule->reader.stream->frames, frame)->name;

	return name ? name : UNKNOWN_NAME;
}

static struct tacho_error *stack_cell(const struct timehist *timehist,
				      const struct sched_step *step, struct cell_scratch *scratch,
				      struct cell *cell)
{
	size_t depth;
	const uint32_t *frames = stack_of(timehist, step, &depth);
	struct table *names = depth ? table_of_values(&scratch->arena) : NULL;

	for (size_t i = 0; i < depth; i++)
		TRY(TABLE_ADD(names, TEXT_CELL(frame_name(timehist, frames[i]))));
	*cell = depth ? TABLE_CELL(names) : NO_CELL;
	return NULL;
}

static struct cell remark_cell(const struct timehist *timehist, const struct sched_step *step,
			       struct out *text)
{
	size_t depth = 0;
	const uint32_t *frames = step->stack ? stack_of(timehist, step, &depth) : NULL;

	if (step->kind == STEP_WAKEUP)
		out_printf(text, "awakened: %s", step->other->label);
	else if (step->kind == STEP_MIGRATION)
		out_printf(text, "migrated: %s cpu %d => %d", step->other->label, step->from_cpu,
			   step->to_cpu);
	else if (step->kind == STEP_LOSS)
		out_printf(text, "lost the events of %s",
			   TIME_CELL(step->wait, IN_MS_MARKED).shown);
	else if (timehist->shows_next && step->other)
		out_printf(text, "next: %s", step->other->label);
	for (size_t i = 0; i < depth; i++) {
		out_text(text, i ? " <- " : "  ");
		out_text(text, frame_name(timehist, frames[i]));
	}
	return text->length ? TEXT_CELL(out_string(text)) : NO_CELL;
}

static struct cell cpu_mark_cell(const struct sched_step *step, struct out *text)
{
	if (step->kind != STEP_RUN && step->kind != STEP_MIGRATION)
		return NO_CELL;
	out_repeat(text, ' ', step->cpu);
	out_text(text, step->kind == STEP_MIGRATION      ? "m"
		       : step->task->thread == NO_THREAD ? "i"
							 : "s");
	return TEXT_CELL(out_string(text));
}

static struct cell plain_cell(const struct timehist *timehist, const struct sched_step *step,
			      enum timehist_field field, struct cell_scratch *scratch)
{
	static const char *const events[] = {"switch", "wakeup", "migration", "loss"};
	const struct sched_task *task = step->task, *other = step->other;
	bool is_run = step->kind == STEP_RUN, is_wakeup = step->kind == STEP_WAKEUP;

	switch (field) {
	case AT_EVENT:
		return TEXT_CELL(events[step->kind]);
	case AT_CPU:
		return scratch_cpu_cell(scratch, step->cpu);
	case AT_CPU_MARK:
		return cpu_mark_cell(step, &scratch->text);
	case AT_TASK:
		return task ? TEXT_CELL(task->comm, .shown = task->label)
			    : (struct cell){.shown = is_wakeup ? waker_name(step) : NULL};
	case AT_PID:
		return task && task->pid >= 0 ? INTEGER_CELL(task->pid) : NO_CELL;
	case AT_TID:
		return task ? INTEGER_CELL(task->tid) : NO_CELL;
	case AT_PRIORITY:
		return is_run && step->priority != NO_PRIORITY ? INTEGER_CELL(step->priority)
							       : NO_CELL;
	case AT_STATE:
		out_char(&scratch->text, step->letter);
		return step->letter ? TEXT_CELL(out_string(&scratch->text)) : NO_CELL;
	case AT_OTHER_COMM:
		return other ? TEXT_CELL(other->comm) : NO_CELL;
	case AT_OTHER_TID:
		return other ? INTEGER_CELL(other->tid) : NO_CELL;
	case AT_WAKER:
		return is_wakeup && !task ? TEXT_CELL(waker_name(step)) : NO_CELL;
	case AT_FROM_CPU:
	case AT_TO_CPU:
		return step->kind == STEP_MIGRATION
			       ? INTEGER_CELL(field == AT_TO_CPU ? step->to_cpu : step->from_cpu)
			       : NO_CELL;
	default:
		return remark_cell(timehist, step, &scratch->text);
	}
}

static struct tacho_error *cell_of(const struct table *table, size_t row, size_t column,
				   struct cell_scratch *scratch, struct cell *cell)
{
	const struct timehist *timehist = row_feed_context(table);
	const struct sched_step *step = row_feed_row(table, row);
	enum timehist_field field = timehist->fields[column];

	if (field == AT_TIME)
		return scratch_time_cell(scratch, step->time, IN_SECONDS, cell);
	if (field == AT_STACK)
		return stack_cell(timehist, step, scratch, cell);
	if (field < AT_WAIT || field > AT_PRE_MIGRATION) {
		*cell = plain_cell(timehist, step, field, scratch);
		return NULL;
	}
	const uint64_t times[] = {step->wait, step->delay, step->run, step->before_migration};

	*cell = NO_CELL;
	return step->kind == STEP_RUN
		       ? scratch_time_cell(scratch, times[field - AT_WAIT], IN_MS, cell)
		       : NULL;
}

/* The usual row of the usual columns, which is most of the command's time through the table. */
static bool print_quickly(UNUSED const void *context, const void *row, struct out *out)
{
	enum { TIME_END = 15, CPU_END = 21, TASK_START = 24, TASK_END = 54, FIGURE_WIDTH = 11 };
	static const char blank[] = "                [0000]                                "
				    "          -          -          -\n";
	const struct sched_step *step = row;
	const uint64_t figures[] = {step->wait, step->delay, step->run};
	char line[sizeof(blank)];

	if (step->kind != STEP_RUN || step->stack != NO_STACK || !step->task->plain_length ||
	    step->task->plain_length > TASK_END - TASK_START || step->cpu < 0 || step->cpu > 9999 ||
	    step->time >= 100000000 * NS_PER_SECOND)
		return false;
	memcpy(line, blank, sizeof(blank));
	put_microseconds(line + TIME_END, step->time / NS_PER_US, 6);
	for (int cpu = step->cpu, place = CPU_END; cpu; cpu /= 10)
		line[--place] = (char)('0' + cpu % 10);
	memcpy(line + TASK_START, step->task->label, step->task->plain_length);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		if (figures[i] == UNKNOWN_TIME)
			continue;
		if (figures[i] >= 99 * NS_PER_SECOND)
			return false;
		put_microseconds(line + TASK_END + (i + 1) * FIGURE_WIDTH,
				 (figures[i] + NS_PER_US / 2) / NS_PER_US, 3);
	}
	out_bytes(out, line, sizeof(line) - 1);
	return true;
}

struct tacho_error *timehist_start(struct timehist *timehist, struct row_feed *feed,
				   const struct recording_info *info)
{
	const bool hidden[TIMEHIST_FIELDS] = {[AT_CPU_MARK] = !timehist->shows_cpus,
					      [AT_PRIORITY] = !timehist->shows_priority,
					      [AT_PRE_MIGRATION] = !timehist->shows_pre_migration,
					      [AT_STATE] = !timehist->shows_state};
	const char *second_headers[TIMEHIST_FIELDS] = {0};
	size_t count = 0;

	for (int field = 0; field < TIMEHIST_FIELDS; field++) {
		struct table_column column = all_columns[field];

		if (!feed->json && (hidden[field] || !column.header))
			continue;
		if (field == AT_CPU_MARK)
			column.width = -(int)MAX(MIN(info->cpus_available, CPU_LIMIT), 1);
		second_headers[count] = field == AT_TASK ? "[tid/pid]"
					: field >= AT_WAIT && field <= AT_PRE_MIGRATION ? "(msec)"
											: NULL;
		timehist->fields[count] = (uint8_t)field;
		timehist->columns[count++] = column;
	}
	timehist->feed = feed;
	if (!timehist->shows_cpus && !timehist->shows_priority && !timehist->shows_pre_migration &&
	    !timehist->shows_state && !timehist->shows_next)
		feed->print_quickly = print_quickly;
	return row_feed_start(feed,
			      &(struct table){.columns = timehist->columns,
					      .column_count = count,
					      .cell = cell_of,
					      .context = timehist,
					      .is_thread_safe = true},
			      sizeof(struct sched_step), second_headers);
}

struct tacho_error *timehist_add(void *timehist, const struct sched_step *step)
{
	return row_feed_add(((struct timehist *)timehist)->feed, step);
}
