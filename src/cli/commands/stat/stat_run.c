#include "cli/commands/stat/stat_run.h"

#include <errno.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/commands/stat/stat_output.h"
#include "cli/measurement.h"
#include "cli/stop_signals.h"
#include "count/counters.h"
#include "count/cpu_time.h"
#include "count/stored/stat_writer.h"
#include "sample/describe.h"
#include "view/stat/prometheus.h"

#define NEVER UINT64_MAX

struct stat_job {
	struct invocation *call;
	struct stat_arguments *arguments;
	struct machine *machine;
	struct target target;
	struct count_plan plan;
	struct measurement measurement;
	struct stat_output output;
	struct prometheus_file prometheus;
	struct recording_info info;
	struct stat_writer *writer;
	struct counters *counters;
	struct readings before, change;
	u64_vec durations;
	struct out subject, command_tail;
	bool begun;
};

static void stat_job_free(struct stat_job *job)
{
	counters_close(job->counters);
	measurement_close(&job->measurement);
	stat_writer_close(job->writer);
	recording_info_free(&job->info);
	prometheus_file_free(&job->prometheus);
	stat_output_close(&job->output);
	readings_free(&job->before);
	readings_free(&job->change);
	VEC_FREE(&job->durations);
	out_free(&job->subject);
	out_free(&job->command_tail);
	count_plan_free(&job->plan);
	target_free(&job->target);
}

/* Uncore PMUs cannot tell tasks apart. */
static void account_for_uncore(struct stat_job *job)
{
	const struct event *uncore = NULL;
	bool follows_tasks = false;

	VEC_FOREACH(event, &job->plan.list.events) {
		if (!event_is_on(event, PMU_UNCORE))
			follows_tasks |= !event->tool;
		else if (!uncore)
			uncore = event;
	}
	if (!uncore || job->target.kind == TARGET_CPUS)
		return;
	note(&job->output.notes, "counting %s system-wide: its PMU cannot tell tasks apart",
	     uncore->pmu->name);
	if (!follows_tasks && job->target.kind == TARGET_COMMAND) {
		job->target.kind = TARGET_CPUS;
		job->target.description = "'system wide'";
		job->plan.target.on_cpus = true;
	}
}

static struct tacho_error *check_aggregation(const struct stat_job *job)
{
	enum aggregation by = job->arguments->output.aggregation;

	if (by == AGGREGATE_ALL || (by == AGGREGATE_THREAD) == (job->target.kind != TARGET_CPUS))
		return NULL;
	if (by == AGGREGATE_THREAD)
		return error_hint(error_new("--per-thread cannot split what is counted on CPUs"),
				  "name the tasks with -p or -t");
	return error_hint(error_new("counts per %s need counting on CPUs", aggregation_name(by)),
			  "add -a or -C");
}

static void describe_subject(struct stat_job *job)
{
	const struct target_spec *spec = &job->arguments->target;
	struct out *subject = &job->subject, *tail = &job->command_tail;

	if (job->target.description)
		out_text(subject, job->target.description);
	for (int i = 0; !job->target.description && i < job->call->argc; i++)
		out_printf(subject, "%s%s%s", i ? " " : "'", job->call->argv[i],
			   i + 1 < job->call->argc ? "" : "'");
	VEC_FOREACH(pids, &spec->pids)
		out_printf(tail, " -p %s", *pids);
	VEC_FOREACH(tids, &spec->tids)
		out_printf(tail, " -t %s", *tids);
	if (job->target.kind == TARGET_CPUS)
		out_printf(tail, " %s%s", spec->cpus ? "-C " : "-a", spec->cpus ? spec->cpus : "");
	for (int i = 0; i < job->call->argc; i++) {
		out_text(tail, i ? " " : " -- ");
		out_shell_word(tail, job->call->argv[i]);
	}
}

static struct tacho_error *plan(struct stat_job *job)
{
	struct stat_arguments *arguments = job->arguments;
	const struct count_request *request = &arguments->request;
	struct stat_style *style = &job->output.printer.style;

	TRY(machine_names_open(&arguments->names, &job->output.notes));
	job->machine = arguments->names.machine;
	TRY(target_resolve(job->machine, &arguments->target, job->call->argc, &job->target));
	if (arguments->output.aggregation == AGGREGATE_THREAD && job->target.kind == TARGET_CPUS &&
	    !job->target.cpus_chosen) {
		job->target.kind = TARGET_TASKS;
		job->target.by_user = style->hide_zeros = true;
		TRY(target_add_all_threads(&job->target));
	}
	TRY(count_plan_make(&arguments->names, request, &arguments->target, &job->target,
			    &job->plan));
	account_for_uncore(job);
	TRY(check_aggregation(job));
	describe_subject(job);
	if (job->subject.failure || job->command_tail.failure)
		return error_no_memory();
	style->command_tail = out_string(&job->command_tail);
	style->intervals = arguments->interval_ms;
	style->repeated = arguments->repeat > 1 && !style->intervals;
	bool only_topdown = request->topdown_level && !request->events.count &&
			    !request->metrics.count && !request->detail;
	style->tree_only = only_topdown && style->format == STAT_TEXT && !style->metric_only;
	style->metric_only |= only_topdown && style->format != STAT_TEXT;
	return NULL;
}

static struct tacho_error *open_recording(struct stat_job *job)
{
	const struct stat_arguments *arguments = job->arguments;
	struct stat_settings settings = {.aggregation = arguments->output.aggregation,
					 .cache_level = arguments->output.cache_level,
					 .interval_ms = arguments->interval_ms,
					 .no_scale = arguments->output.no_scale};
	const struct readings *readings;

	if (job->plan.metrics.instances.count)
		note(&job->output.notes, "the recording holds the counts, not the metrics");
	for (char *const *word = job->call->command_line; *word; word++)
		TRY(VEC_PUSH(&job->info.command_line, *word));
	TRY(describe_host(job->machine, &job->info));
	TRY(describe_hardware(job->machine, &job->info));
	TRY(counters_read(job->counters, &readings));
	return stat_writer_open(arguments->recording, &job->info, &job->plan, readings, &settings,
				&job->writer);
}

static struct tacho_error *open_counters(struct stat_job *job, unsigned pass)
{
	const struct stat_arguments *arguments = job->arguments;
	struct counter_options options = {.enable_on_exec = job->target.kind == TARGET_COMMAND &&
							    !job->measurement.delayed,
					  .no_inherit = arguments->no_inherit,
					  .pass = pass,
					  .verbose = arguments->verbose && !job->begun,
					  .notes = &job->output.notes};
	const struct topology *topology = NULL;

	TRY(counters_open(job->machine, &job->plan.list, &job->target, &options, &job->counters));
	if (job->begun)
		return NULL;
	job->begun = true;
	if (arguments->output.has_aggregation)
		TRY(machine_topology(job->machine, &topology));
	TRY(stat_output_begin(&job->output, &job->plan, topology));
	return arguments->recording ? open_recording(job) : NULL;
}

static struct tacho_error *end_interval(struct stat_job *job)
{
	uint64_t time = measurement_elapsed(&job->measurement);
	const struct readings *readings;

	TRY(counters_read(job->counters, &readings));
	if (job->writer)
		TRY(stat_writer_add(job->writer, readings, time, false));
	TRY(readings_advance(&job->plan.list, readings, &job->before, &job->change));
	TRY(stat_output_interval(&job->output, &job->change, time));
	return job->prometheus.path ? prometheus_update(&job->prometheus, &job->output.results)
				    : NULL;
}

/* False after 'stop'. */
static bool obey_commands(struct stat_job *job)
{
	enum control_command command;
	const char *argument;
	bool goes_on = true;

	while ((command = measurement_next_command(&job->measurement, &argument))) {
		if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) && !*argument)
			counters_switch(job->counters, command == CONTROL_ENABLE);
		else if (command == CONTROL_STOP)
			goes_on = false;
		else if (command != CONTROL_PING)
			note(&job->output.notes,
			     "--control: 'stat' takes enable, disable, stop and ping, not '%s'",
			     job->measurement.control.line);
		measurement_acknowledge(&job->measurement, argument);
	}
	return goes_on;
}

static struct tacho_error *wait_for_end(struct stat_job *job)
{
	const struct stat_arguments *arguments = job->arguments;
	uint64_t interval = arguments->interval_ms * NS_PER_MS, tick = interval ? interval : NEVER,
		 ticks = 0;
	uint64_t timeout = arguments->timeout_ms ? arguments->timeout_ms * NS_PER_MS : NEVER;

	while (!measurement_is_over(&job->measurement) && obey_commands(job)) {
		uint64_t now = measurement_elapsed(&job->measurement);
		struct pollfd fds[MEASUREMENT_FDS];

		/* The last interval is printed with the end. */
		if (now >= timeout || (now >= tick && ++ticks == arguments->interval_count))
			break;
		if (now >= tick) {
			TRY(end_interval(job));
			tick = align_up(now + 1, interval);
		}
		poll(fds, MEASUREMENT_FDS,
		     measurement_watch(&job->measurement, fds, MIN(tick, timeout)));
	}
	return NULL;
}

static struct tacho_error *run_hook(const char *option, const char *command)
{
	AUTO(workload_close) struct workload shell = WORKLOAD_NONE;

	if (!command)
		return NULL;
	TRY(workload_prepare((char *[]){"/bin/sh", "-c", (char *)command, NULL}, NULL, &shell));
	TRY(workload_release(&shell));
	workload_wait(&shell);
	return workload_exit_status(&shell) ? error_new("the %s command ended with status %d",
							option, workload_exit_status(&shell))
					    : NULL;
}

static struct tacho_error *run_once(struct stat_job *job, unsigned pass)
{
	const struct stat_arguments *arguments = job->arguments;
	const struct readings *readings;

	TRY(run_hook("--pre", arguments->before));
	if (arguments->sync)
		sync();
	TRY(measurement_prepare(&job->measurement,
				arguments->recording && text_equal(arguments->recording, "-")));
	TRY(open_counters(job, pass));
	job->before.cells.count = 0;
	job->before.times = (struct run_times){0};
	if (!job->measurement.delayed)
		counters_switch(job->counters, true);
	TRY(measurement_start(&job->measurement));
	TRY(wait_for_end(job));
	counters_disable(job->counters);
	if (arguments->interval_ms) {
		TRY(end_interval(job));
		tallies_reset(&job->output.tallies);
	}
	TRY(counters_read(job->counters, &readings));
	if (job->writer)
		TRY(stat_writer_add(job->writer, readings, readings->times.duration, true));
	TRY(tallies_add(&job->output.tallies, readings));
	if (arguments->table)
		TRY(VEC_PUSH(&job->durations, readings->times.duration));
	counters_close(TAKE(job->counters));
	measurement_end(&job->measurement);
	return run_hook("--post", arguments->after);
}

static struct tacho_error *print_total(struct stat_job *job, unsigned runs)
{
	const struct workload *workload = &job->measurement.workload;
	struct stat_summary summary = {.subject = out_string(&job->subject),
				       .runs = runs,
				       .passes = job->plan.passes,
				       .durations = job->arguments->table ? &job->durations : NULL,
				       .has_cpu_times = job->target.kind == TARGET_COMMAND,
				       .user = timeval_ns(workload->usage.ru_utime),
				       .system = timeval_ns(workload->usage.ru_stime)};

	if (!job->arguments->interval_ms || job->arguments->output.summary)
		TRY(stat_output_total(&job->output, &summary));
	tallies_reset(&job->output.tallies);
	return NULL;
}

struct tacho_error *stat_run(struct invocation *call, struct stat_arguments *arguments)
{
	AUTO(stat_job_free)
	struct stat_job job = {.call = call,
			       .arguments = arguments,
			       .measurement = MEASUREMENT_NONE,
			       .prometheus = {.path = arguments->prometheus},
			       .subject = OUT_MEMORY,
			       .command_tail = OUT_MEMORY};
	bool stopped = false;
	unsigned runs = 0;

	TRY(stat_arguments_settle(arguments, call->argc));
	TRY(stat_output_open(call, &arguments->output, &job.output));
	call->quiet = arguments->quiet;
	job.output.silent =
		arguments->quiet || (arguments->recording && text_equal(arguments->recording, "-"));
	TRY(plan(&job));
	TRY(measurement_open(call, &job.target, arguments->delay, arguments->control,
			     &job.measurement));
	while (!stopped) {
		for (unsigned pass = 1; pass <= job.plan.passes && !stopped; pass++) {
			TRY(run_once(&job, pass));
			stopped = stop_signals_check();
		}
		stopped |= ++runs == (unsigned)arguments->repeat;
		if (stopped || !arguments->repeat || arguments->interval_ms)
			TRY(print_total(
				&job, arguments->repeat > 1 && !arguments->interval_ms ? runs : 1));
	}
	return NULL;
}
