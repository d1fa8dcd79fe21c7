#include "base/text.h"
#include "cli/commands/sched/traced_command.h"
#include "view/sched/sched_view.h"

struct sched_arguments {
	struct traced_arguments traced;
	struct schedule_options schedule;
	struct timehist timehist;
	struct cpu_map map;
	struct rank_order sort;
	bool by_thread, histogram, only_summary, with_summary, wakeups, migrations;
};

static struct tacho_error *set_bucket_kind(void *field, const char *text)
{
	*(bool *)field = text_equal(text, "linear");
	return *(bool *)field || text_equal(text, "log")
		       ? NULL
		       : error_new("'%s' is not log or linear", text);
}

#define AT(field) offsetof(struct sched_arguments, field)

static const struct option latency_options[] = {
	{'s', "sort", "avg|max|switch|runtime|pid,...", "order the rows by these (default: avg)",
	 OPTION_CALL, AT(sort), .parse = sched_latency_parse_sort},
	{'p', "pids", NULL, "a row for each thread, not for each name", OPTION_FLAG, AT(by_thread)},
	{'H', "histogram", NULL, "add the distribution of the delays", OPTION_FLAG, AT(histogram)},
	{0, "hist-mode", "log|linear", "buckets that double, or that are 100 us wide", OPTION_CALL,
	 AT(schedule.linear_buckets), .parse = set_bucket_kind},
	{0, "CPU", "CPUS", "the same as --cpu", OPTION_TEXT,
	 AT(traced.recording.stream.filter.cpus)},
	{0},
};

static const struct option timehist_options[] = {
	{'s', "summary", NULL, "print only the sums by thread and CPU", OPTION_FLAG,
	 AT(only_summary)},
	{'S', "with-summary", NULL, "add those sums to the rows", OPTION_FLAG, AT(with_summary)},
	{'w', "wakeups", NULL, "add a row for each wake-up", OPTION_FLAG, AT(wakeups)},
	{'M', "migrations", NULL, "add a row for each migration", OPTION_FLAG, AT(migrations)},
	{'I', "idle-hist", NULL, "only the switches to and from the idle task", OPTION_FLAG,
	 AT(schedule.only_idle)},
	{'n', "next", NULL, "show the task that runs next", OPTION_FLAG, AT(timehist.shows_next)},
	{'V', "cpu-visual", NULL, "mark each row's CPU in a column", OPTION_FLAG,
	 AT(timehist.shows_cpus)},
	{'P', "pre-migrations", NULL, "show the part of the delay before a migration", OPTION_FLAG,
	 AT(timehist.shows_pre_migration)},
	{0, "state", NULL, "show the state in which the task left its CPU", OPTION_FLAG,
	 AT(timehist.shows_state)},
	{0, "show-prio", NULL, "show the task's priority", OPTION_FLAG,
	 AT(timehist.shows_priority)},
	{0, "prio", "PRIORITIES", "only runs at these priorities, as in 0-99,120", OPTION_TEXT,
	 AT(schedule.priorities)},
	{'g', "call-graph", NULL, "show stacks if the recording has them (default: on)",
	 OPTION_FLAG, AT(schedule.stacks)},
	{0, "max-stack", "N", "show this many frames of each stack (default: 5)", OPTION_INT,
	 AT(timehist.max_stack)},
	{0},
};

static const struct option map_options[] = {
	{0, "compact", NULL, "leave out the CPUs that have not switched yet", OPTION_FLAG,
	 AT(map.is_compact)},
	{0, "cpus", "CPUS", "the same as --cpu", OPTION_TEXT,
	 AT(traced.recording.stream.filter.cpus)},
	{0, "task-name", "NAMES", "only the switches of these tasks", OPTION_TEXT,
	 AT(map.task_names)},
	{0, "fuzzy-name", NULL, "take any task whose name holds one of those", OPTION_FLAG,
	 AT(map.is_fuzzy)},
	{0},
};

static struct tacho_error *run_latency(struct invocation *call)
{
	struct sched_arguments arguments = {0};
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(schedule_free) struct schedule schedule = {0};
	struct table *tasks, *total, *histogram = NULL;

	TRY(parse_options(call, &arguments));
	TRY(traced_job_open(&job, call, &arguments.traced));
	TRY(schedule_load(&schedule, job.stream, &arguments.schedule));
	schedule_state_trust(&schedule, job.notes);
	TRY(sched_latency_table(&schedule, arguments.sort, arguments.by_thread, &tasks, &total));
	if (arguments.histogram || arguments.schedule.linear_buckets || job.tui)
		TRY(sched_delay_histogram(&schedule, &histogram));
	TRY(TRACED_JOB_SHOW(&job, {.title = "Waits for a CPU", .key = "tasks", .table = tasks},
			    {.key = "total", .table = total},
			    {.title = "Distribution", .key = "histogram", .table = histogram}));
	if (!job.is_text)
		return NULL;
	TRY(print_ruled_table(call->out, tasks));
	TRY(table_print(call->out, total, &(struct text_style){.hides_header = true}));
	return histogram ? print_ruled_table(call->out, histogram) : NULL;
}

static struct tacho_error *run_timehist(struct invocation *call)
{
	enum { USUAL_FRAMES = 5 };
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(schedule_free) struct schedule schedule = {0};
	struct sched_arguments arguments = {
		.schedule = {.stacks = true,
			     .on_step = timehist_add,
			     .context = &arguments.timehist},
		.timehist = {.schedule = &schedule, .max_stack = USUAL_FRAMES}};
	struct sched_summary summary = {0};

	TRY(parse_options(call, &arguments));
	if (arguments.timehist.max_stack < 0)
		return error_new("--max-stack: %d is not a number of frames",
				 arguments.timehist.max_stack);
	bool lists = !arguments.only_summary || arguments.with_summary;

	if (lists)
		arguments.schedule.step_kinds = 1U << STEP_RUN | 1U << STEP_LOSS |
						(unsigned)arguments.wakeups << STEP_WAKEUP |
						(unsigned)arguments.migrations << STEP_MIGRATION;
	arguments.schedule.stacks &= lists;
	TRY(traced_job_open(&job, call, &arguments.traced));
	TRY(timehist_start(&arguments.timehist, &job.feed, job.stream->info));
	TRY(schedule_load(&schedule, job.stream, &arguments.schedule));
	if (lists)
		row_feed_finish(&job.feed);
	schedule_state_trust(&schedule, job.notes);
	if (arguments.only_summary || arguments.with_summary || job.tui)
		TRY(sched_summarise(&schedule, &summary));
	TRY(TRACED_JOB_SHOW(
		&job, {.title = "Runs, in msec", .table = lists ? &job.feed.table : NULL},
		{.title = "Threads, in msec", .key = "threads", .table = summary.threads},
		{.title = "CPUs", .key = "cpus", .table = summary.cpus},
		{.key = "total", .table = summary.totals}));
	return job.is_text && summary.threads ? print_sched_summary(call->out, &summary) : NULL;
}

static struct tacho_error *run_map(struct invocation *call)
{
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(schedule_free) struct schedule schedule = {0};
	struct sched_arguments arguments = {.map = {.schedule = &schedule}};

	TRY(parse_options(call, &arguments));
	AUTO(cpu_map_free) struct cpu_map map = arguments.map;

	TRY(traced_job_open(&job, call, &arguments.traced));
	TRY(cpu_map_start(&map, &job.feed, job.stream->info));
	TRY(schedule_load(&schedule, job.stream,
			  &(struct schedule_options){.step_kinds = 1U << STEP_ENTRY,
						     .on_step = cpu_map_add,
						     .context = &map}));
	row_feed_finish(&job.feed);
	if (!schedule_covers_cpus(&schedule))
		note(job.notes, "the recording is of chosen tasks, so the map does not show what "
				"ran between them");
	return TRACED_JOB_SHOW(&job, {.title = "Tasks by CPU", .table = &job.feed.table});
}

static struct tacho_error *run_record(struct invocation *call)
{
	AUTO(record_arguments_free) struct record_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	/* A task's own tracepoints show only where it leaves a CPU. */
	arguments.sampling.switch_events |= names_tasks(&arguments.target);
	arguments.target.all_cpus |= !names_tasks(&arguments.target) && !arguments.target.cpus;
	return record_tracepoints(
		call, &arguments,
		(const char *const[]){"sched:sched_switch", "sched:sched_waking",
				      "sched:sched_wakeup_new", "sched:sched_migrate_task",
				      WITH_STACKS("sched:sched_stat_runtime", "no"),
				      WITH_STACKS("sched:sched_process_fork", "no"), NULL});
}

#define GROUPS(own)                                                                               \
	(const struct option_group[])                                                             \
	{                                                                                         \
		{own, 0, .overrides = "-p"}, {traced_cpu_options, 0}, {traced_thread_options, 0}, \
			TRACED_OPTION_GROUPS,                                                     \
		{                                                                                 \
			0                                                                         \
		}                                                                                 \
	}

static const struct command sched_record = {
	.name = "sched record",
	.summary = "record switches, wake-ups and migrations",
	.usage = "[OPTIONS] [[--] COMMAND...]",
	.description = "Record the scheduler's tracepoints on every CPU, until the command ends or "
		       "a signal comes. With -p, -t or -u, record those tasks alone.",
	.groups = (const struct option_group[]){RECORD_OPTION_GROUPS(0), {0}},
	.options_first = true,
	.run = run_record,
};

static const struct command sched_latency = {
	.name = "sched latency",
	.summary = "show how long each task waited for a CPU",
	.usage = "[OPTIONS]",
	.description = "Show each task's time on a CPU, and the number, mean and greatest of its "
		       "delays between becoming runnable and running.",
	.groups = GROUPS(latency_options),
	.run = run_latency,
};

static const struct command sched_timehist = {
	.name = "sched timehist",
	.summary = "list every run, with the wait before it",
	.usage = "[OPTIONS]",
	.description = "Print a row each time that a task leaves a CPU: how long it had been off "
		       "one, how much of that it was runnable, and how long it ran.",
	.groups = GROUPS(timehist_options),
	.run = run_timehist,
};

static const struct command sched_map = {
	.name = "sched map",
	.summary = "show what each CPU ran, switch by switch",
	.usage = "[OPTIONS]",
	.description = "Print a column for each CPU, with a short mark for its task. A star marks "
		       "the CPU that has just switched, and a dot an idle one.",
	.groups = GROUPS(map_options),
	.run = run_map,
};

static const struct command sched_script = {
	.name = "sched script",
	.summary = "print every event",
	.usage = "[SCRIPT_OPTIONS]",
	.description = "The same as 'tacho script', with its options.",
	.groups = script_groups,
	.run = run_as_script,
};

const struct command cmd_sched = {
	.name = "sched",
	.summary = "show what the scheduler did",
	.usage = "[-i FILE] record|latency|timehist|map|script ...",
	.description = "Record the scheduler's events, and show each task's runs and its waits for "
		       "a CPU.",
	.groups = (const struct option_group[]){{input_options, 0}, {0}},
	.options_first = true,
	.subcommands =
		(const struct command *const[]){&sched_record, &sched_latency, &sched_timehist,
						&sched_map, &sched_script, NULL},
	.run = run_with_leading_options,
};
