#include "cli/commands/sched/traced_command.h"
#include "view/kwork/kwork_view.h"

struct kwork_arguments {
	struct traced_arguments traced;
	struct kwork_options kwork;
	struct rank_order sort;
	bool with_summary;
};

struct kwork_record_arguments {
	struct record_arguments record;
	unsigned classes;
};

static struct tacho_error *set_classes(void *field, const char *text)
{
	return kwork_parse_classes(text, field);
}

static const struct option class_options[] = {
	{'k', "kwork", "irq|softirq|workqueue,...", "only these kinds of work", OPTION_CALL,
	 .parse = set_classes},
	{0},
};

#define AT(field) offsetof(struct kwork_arguments, field)

static const struct option name_options[] = {
	{'n', "name", "NAME", "only the work of this name, such as RCU", OPTION_TEXT,
	 AT(kwork.name)},
	{0},
};

static const struct option report_options[] = {
	{'s', "sort", "runtime|max|count,...", "order the rows by these (default: runtime)",
	 OPTION_CALL, AT(sort), .parse = kwork_parse_run_sort},
	{'S', "with-summary", NULL, "add the totals", OPTION_FLAG, AT(with_summary)},
	{0},
};

static const struct option latency_options[] = {
	{'s', "sort", "avg|max|count,...", "order the rows by these (default: avg)", OPTION_CALL,
	 AT(sort), .parse = kwork_parse_delay_sort},
	{0},
};

static struct tacho_error *show_sums(struct invocation *call, bool of_delays)
{
	struct kwork_arguments arguments = {0};
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(kwork_free) struct kwork kwork = {0};
	struct table *table, *totals;

	TRY(parse_options(call, &arguments));
	TRY(traced_job_open(&job, call, &arguments.traced));
	TRY(kwork_load(&kwork, job.stream, &arguments.kwork));
	kwork_state_trust(&kwork, job.notes);
	TRY(kwork_table(&kwork, of_delays, arguments.sort, &table));
	TRY(kwork_totals(&kwork, &totals));
	TRY(TRACED_JOB_SHOW(
		&job,
		{.title = of_delays ? "Delays of the kernel's work" : "The kernel's work",
		 .key = "work",
		 .table = table},
		{.title = "Totals", .key = "total", .table = totals}));
	if (job.is_text)
		TRY(print_ruled_table(call->out, table));
	if (job.is_text && arguments.with_summary)
		print_kwork_totals(call->out, totals);
	return NULL;
}

static struct tacho_error *run_report(struct invocation *call)
{
	return show_sums(call, false);
}

static struct tacho_error *run_latency(struct invocation *call)
{
	return show_sums(call, true);
}

static struct tacho_error *run_timehist(struct invocation *call)
{
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(kwork_free) struct kwork kwork = {0};
	struct kwork_arguments arguments = {
		.kwork = {.on_run = kwork_feed_add, .context = &job.feed}};

	TRY(parse_options(call, &arguments));
	TRY(traced_job_open(&job, call, &arguments.traced));
	TRY(kwork_feed_start(&job.feed));
	TRY(kwork_load(&kwork, job.stream, &arguments.kwork));
	row_feed_finish(&job.feed);
	kwork_state_trust(&kwork, job.notes);
	return TRACED_JOB_SHOW(&job,
			       {.title = "The kernel's work, in msec", .table = &job.feed.table});
}

static void record_arguments_close(struct kwork_record_arguments *arguments)
{
	record_arguments_free(&arguments->record);
}

static struct tacho_error *run_record(struct invocation *call)
{
	AUTO(record_arguments_close) struct kwork_record_arguments arguments = {0};
	struct target_spec *target = &arguments.record.target;

	TRY(parse_options(call, &arguments));
	target->all_cpus |= !names_tasks(target) && !target->cpus;
	TRY(kwork_events(arguments.classes, &arguments.record.events.words));
	return record_tracepoints(call, &arguments.record, (const char *const[]){NULL});
}

#define SHARED_GROUPS                                                             \
	{class_options, AT(kwork.classes), .overrides = "-k"}, {name_options, 0}, \
		{traced_cpu_options, 0}, TRACED_OPTION_GROUPS,                    \
	{                                                                         \
		0                                                                 \
	}

static const struct command kwork_record = {
	.name = "kwork record",
	.summary = "record interrupts, soft interrupts and work queues",
	.usage = "[OPTIONS] [[--] COMMAND...]",
	.description = "Record the start and end of the kernel's work on every CPU, until the "
		       "command ends or a signal comes.",
	.groups = (const struct option_group[]){{class_options,
						 offsetof(struct kwork_record_arguments, classes),
						 .overrides = "-k"},
						RECORD_OPTION_GROUPS(0),
						{0}},
	.options_first = true,
	.run = run_record,
};

static const struct command kwork_report = {
	.name = "kwork report",
	.summary = "show how long each kind of work ran",
	.usage = "[OPTIONS]",
	.description = "Show the total, the number and the longest of the runs of each interrupt, "
		       "soft interrupt and work function, by CPU.",
	.groups = (const struct option_group[]){{report_options, 0}, SHARED_GROUPS},
	.run = run_report,
};

static const struct command kwork_latency = {
	.name = "kwork latency",
	.summary = "show how long each kind of work waited to run",
	.usage = "[OPTIONS]",
	.description = "Show the mean and the greatest delay between raising a soft interrupt, or "
		       "queueing a work item, and its start, by CPU.",
	.groups = (const struct option_group[]){{latency_options, 0}, SHARED_GROUPS},
	.run = run_latency,
};

static const struct command kwork_timehist = {
	.name = "kwork timehist",
	.summary = "list every run of the kernel's work",
	.usage = "[OPTIONS]",
	.description = "Print a row for each run of an interrupt, a soft interrupt or a work item, "
		       "with the delay before it.",
	.groups = (const struct option_group[]){SHARED_GROUPS},
	.run = run_timehist,
};

const struct command cmd_kwork = {
	.name = "kwork",
	.summary = "time interrupts and the kernel's work queues",
	.usage = "[-k KINDS] record|report|latency|timehist ...",
	.description = "Record and show the run time and the delay of interrupts, soft interrupts "
		       "and the items of work queues.",
	.groups = (const struct option_group[]){{class_options, sizeof(struct traced_arguments)},
						{input_options, 0},
						{0}},
	.options_first = true,
	.subcommands = (const struct command *const[]){&kwork_record, &kwork_report, &kwork_latency,
						       &kwork_timehist, NULL},
	.run = run_with_leading_options,
};
