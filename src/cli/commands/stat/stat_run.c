/* The work of 'stat' and 'stat record'. */
#include "base/escape.h"
#include "base/text.h"
#include "cli/commands/stat/stat_output.h"
#include "cli/stop_signals.h"
#include "count/cpu_time.h"
#include "sample/describe.h"
#include "view/stat/prometheus.h"

struct stat_job {
	struct invocation *call;
	struct stat_arguments *arguments;
	struct count_session session;
	struct stat_output output;
	struct prometheus_file prometheus;
	struct recording_info info;
	u64_vec durations;
	struct out subject, command_tail;
};

static void stat_job_free(struct stat_job *job)
{
	stat_output_close(&job->output);
	count_session_free(&job->session);
	recording_info_free(&job->info);
	prometheus_file_free(&job->prometheus);
	VEC_FREE(&job->durations);
	out_free(&job->subject);
	out_free(&job->command_tail);
}

static void describe_subject(struct stat_job *job)
{
	const struct target_spec *spec = &job->arguments->target;
	struct out *subject = &job->subject, *tail = &job->command_tail;

	if (job->session.target.description)
		out_text(subject, job->session.target.description);
	for (int i = 0; !job->session.target.description && i < job->call->argc; i++)
		out_printf(subject, "%s%s%s", i ? " " : "'", job->call->argv[i],
			   i + 1 < job->call->argc ? "" : "'");
	VEC_FOREACH(pids, &spec->pids)
		out_printf(tail, " -p %s", *pids);
	VEC_FOREACH(tids, &spec->tids)
		out_printf(tail, " -t %s", *tids);
	if (job->session.target.kind == TARGET_CPUS)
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
	TRY(count_session_plan(&job->session, request, &arguments->target, job->call->argc,
			       arguments->output.aggregation));
	style->hide_zeros |= job->session.target.every_thread;
	describe_subject(job);
	if (job->subject.failure || job->command_tail.failure)
		return error_no_memory();
	style->command_tail = out_string(&job->command_tail);
	style->intervals = arguments->schedule.interval_ms;
	style->repeated = arguments->schedule.repeat > 1 && !style->intervals;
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
					 .interval_ms = arguments->schedule.interval_ms,
					 .no_scale = arguments->output.no_scale};
	const struct readings *readings;

	if (job->session.plan.metrics.instances.count)
		note(&job->output.notes, "the recording holds the counts, not the metrics");
	for (char *const *word = job->call->command_line; *word; word++)
		TRY(VEC_PUSH(&job->info.command_line, *word));
	TRY(describe_host(job->arguments->names.machine, &job->info));
	TRY(describe_hardware(job->arguments->names.machine, &job->info));
	TRY(counters_read(job->session.counters, &readings));
	return stat_writer_open(arguments->recording, &job->info, &job->session.plan, readings,
				&settings, &job->session.writer);
}

static struct tacho_error *begin(void *context)
{
	struct stat_job *job = context;
	const struct topology *topology = NULL;

	if (job->arguments->output.has_aggregation)
		TRY(machine_topology(job->arguments->names.machine, &topology));
	TRY(stat_output_begin(&job->output, &job->session.plan, topology));
	return job->arguments->recording ? open_recording(job) : NULL;
}

static struct tacho_error *print_interval(void *context, const struct readings *change,
					  uint64_t time)
{
	struct stat_job *job = context;

	TRY(stat_output_interval(&job->output, change, time));
	return job->prometheus.path ? prometheus_update(&job->prometheus, &job->output.results)
				    : NULL;
}

static struct tacho_error *add_run(void *context, const struct readings *readings)
{
	struct stat_job *job = context;

	if (job->arguments->schedule.interval_ms)
		tallies_reset(&job->output.tallies);
	TRY(tallies_add(&job->output.tallies, readings));
	return job->arguments->table ? VEC_PUSH(&job->durations, readings->times.duration) : NULL;
}

static struct tacho_error *print_total(void *context, unsigned runs)
{
	struct stat_job *job = context;
	const struct workload *workload = &job->session.measurement.workload;
	struct stat_summary summary = {.subject = out_string(&job->subject),
				       .runs = runs,
				       .passes = job->session.plan.passes,
				       .durations = job->arguments->table ? &job->durations : NULL,
				       .has_cpu_times = job->session.target.kind == TARGET_COMMAND,
				       .user = timeval_ns(workload->usage.ru_utime),
				       .system = timeval_ns(workload->usage.ru_stime)};

	if (!job->arguments->schedule.interval_ms || job->arguments->output.summary)
		TRY(stat_output_print(&job->output, &summary));
	tallies_reset(&job->output.tallies);
	return NULL;
}

struct tacho_error *stat_run(struct invocation *call, struct stat_arguments *arguments)
{
	AUTO(stat_job_free)
	struct stat_job job = {.call = call,
			       .arguments = arguments,
			       .session = {.names = &arguments->names,
					   .schedule = arguments->schedule,
					   .observer = {.context = &job,
							.begin = begin,
							.interval = print_interval,
							.run = add_run,
							.total = print_total},
					   .measurement = MEASUREMENT_NONE},
			       .prometheus = {.path = arguments->prometheus},
			       .subject = OUT_MEMORY,
			       .command_tail = OUT_MEMORY};
	struct measurement_options measuring = {
		.command = call->argv,
		.delay = arguments->delay,
		.control = arguments->control,
		.stdout_to_stderr = arguments->recording && text_equal(arguments->recording, "-"),
		.stop = &stop_signals,
		.exit_status = &call->exit_status};

	TRY(stat_arguments_settle(arguments, call->argc));
	TRY(stat_output_open(call, &arguments->output, &job.output));
	call->quiet = arguments->quiet;
	job.output.silent = arguments->quiet || measuring.stdout_to_stderr;
	TRY(plan(&job));
	TRY(measurement_open(&measuring, &job.session.target, &job.session.measurement));
	return count_session_run(&job.session);
}
