/* The work of 'stat' and 'stat record'. */
#include "base/escape.h"
#include "base/text.h"
#include "cli/commands/stat/stat_output.h"
#include "cli/commands/stat/stat_presets.h"
#include "cli/stop_signals.h"
#include "count/cpu_time.h"
#include "count/drill.h"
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
	struct drill drill;
	struct smi_freeze freeze;
	bool drills_on;
	struct out subject, command_tail, counting_scope, catalog_scope;
};

static void stat_job_free(struct stat_job *job)
{
	stat_output_close(&job->output);
	drill_free(&job->drill);
	smi_freeze_end(&job->freeze);
	count_session_free(&job->session);
	recording_info_free(&job->info);
	prometheus_file_free(&job->prometheus);
	VEC_FREE(&job->durations);
	out_free(&job->subject);
	out_free(&job->command_tail);
	out_free(&job->counting_scope);
	out_free(&job->catalog_scope);
}

static void add_option(struct out *words, const char *option, const char *value)
{
	if (!value)
		return;
	out_printf(words, " %s ", option);
	out_shell_word(words, value);
}

/* What a suggested command needs in order to measure what this one did. 'mem' has its own -t and
 * -u. */
static void describe_scope(struct stat_job *job)
{
	const struct stat_arguments *arguments = job->arguments;
	const struct target_spec *spec = &arguments->target;
	struct out *tail = &job->command_tail;

	add_option(&job->catalog_scope, "--cputype", arguments->names.pmu_filter);
	VEC_FOREACH(path, &arguments->names.metric_files)
		add_option(&job->catalog_scope, "--metric-file", *path);
	add_option(&job->counting_scope, "--workload", arguments->output.workload);
	out_text(tail, arguments->request.all_user ? " --all-user" : "");
	out_text(tail, arguments->request.all_kernel ? " --all-kernel" : "");
	out_text(tail, arguments->schedule.no_inherit ? " --no-inherit" : "");
	VEC_FOREACH(pids, &spec->pids)
		add_option(tail, "-p", *pids);
	VEC_FOREACH(tids, &spec->tids)
		add_option(tail, "--tid", *tids);
	add_option(tail, "--uid", spec->user);
	add_option(tail, "-C", spec->cpus);
	out_text(tail, job->session.target.kind == TARGET_CPUS && !spec->cpus ? " -a" : "");
	for (int i = 0; i < job->call->argc; i++) {
		out_text(tail, i ? " " : " -- ");
		out_shell_word(tail, job->call->argv[i]);
	}
}

static void describe_subject(struct stat_job *job)
{
	struct out *subject = &job->subject;

	if (job->session.target.description)
		out_text(subject, job->session.target.description);
	for (int i = 0; !job->session.target.description && i < job->call->argc; i++)
		out_printf(subject, "%s%s%s", i ? " " : "'", job->call->argv[i],
			   i + 1 < job->call->argc ? "" : "'");
}

static struct tacho_error *plan(struct stat_job *job)
{
	struct stat_arguments *arguments = job->arguments;
	const struct count_request *request = &arguments->request;
	struct stat_style *style = &job->output.printer.style;

	TRY(machine_names_open(&arguments->names, &job->output.notes));
	TRY(machine_names_add_markers(&arguments->names, job->call, &arguments->target));
	TRY(count_session_plan(&job->session, request, &arguments->target, job->call->argc,
			       arguments->output.aggregation));
	style->hide_zeros |= job->session.target.every_thread;
	describe_subject(job);
	describe_scope(job);
	if (job->subject.failure || job->command_tail.failure || job->counting_scope.failure ||
	    job->catalog_scope.failure)
		return error_no_memory();
	style->command_tail = out_string(&job->command_tail);
	style->counting_scope = out_string(&job->counting_scope);
	style->catalog_scope = out_string(&job->catalog_scope);
	style->unfolds = arguments->unfold || arguments->drill;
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

/* Only the last round of --drill prints, and then the shares of all. */
static struct tacho_error *end_round(struct stat_job *job, struct stat_summary *summary)
{
	struct stat_output *output = &job->output;
	const struct stat_style *style = &output->printer.style;

	TRY(results_fill(&output->results, &output->tallies));
	TRY(drill_add_round(&job->drill, &output->results,
			    style->judge_by_range ? &style->workload : NULL,
			    job->arguments->deepest_drilled, &job->drills_on));
	job->drills_on &= !stop_signals_check();
	if (job->drills_on)
		return NULL;
	summary->levels = job->drill.rounds;
	output->printer.results = &job->drill.results;
	return stat_output_print(output, summary);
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

	if (job->arguments->drill)
		return end_round(job, &summary);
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
			       .command_tail = OUT_MEMORY,
			       .counting_scope = OUT_MEMORY,
			       .catalog_scope = OUT_MEMORY};
	struct measurement_options measuring = {
		.command = call->argv,
		.delay = arguments->delay,
		.control = arguments->control,
		.stdout_to_stderr = arguments->recording && text_equal(arguments->recording, "-"),
		.stop = &stop_signals,
		.exit_status = &call->exit_status};

	TRY(stat_presets_apply(arguments));
	if (arguments->iostat && *arguments->iostat) {
		TRY(machine_names_open(&arguments->names, call->notes));
		return print_root_ports(call->out, arguments->names.machine);
	}
	TRY(stat_arguments_settle(arguments, call->argc));
	TRY(stat_output_open(call, &arguments->output, &job.output));
	call->quiet = arguments->quiet;
	job.output.says_once = arguments->drill;
	job.output.silent = arguments->quiet || measuring.stdout_to_stderr;
	TRY(plan(&job));
	TRY(measurement_open(&measuring, &job.session.target, &job.session.measurement));
	if (arguments->smi_cost)
		TRY(smi_freeze_begin(&job.freeze, arguments->names.machine, &job.output.notes));
	TRY(count_session_run(&job.session));
	for (arguments->request.settled = &job.drill.settled; job.drills_on;) {
		TRY(drill_keep_plan(&job.drill, &job.session.plan));
		TRY(count_session_replan(&job.session, &arguments->request, &arguments->target));
		TRY(count_session_run(&job.session));
	}
	return NULL;
}
