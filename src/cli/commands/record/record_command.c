#include "cli/commands/record/record_command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/machine_names.h"
#include "cli/stop_signals.h"
#include "object/identity.h"
#include "record/kernel_copy.h"
#include "record/series/trigger.h"
#include "runtime/python/probe.h"
#include "store/store.h"
#include "stream/trust.h"
#include "symbol/runtime_care.h"

struct record_job {
	struct invocation *call;
	struct record_arguments *arguments;

	struct event_names names;
	struct event_list events;
	struct target target;
	struct user_selection selection;
	struct measurement measurement;
	struct recorder *recorder;
	struct rotation rotation;
	struct trigger trigger;
	const char *kernel_folder; /* of --kcore */
	bool stops;
};

static void record_job_free(struct record_job *job)
{
	recorder_close(job->recorder);
	trigger_close(&job->trigger);
	measurement_close(&job->measurement);
	runtime_care_destroy(TAKE(job->arguments->recorder.runtimes));
	rotation_close(&job->rotation);
	target_free(&job->target);
	event_list_free(&job->events);
	machine_names_close(&job->names);
}

static void choose_wall_defaults(struct record_arguments *arguments)
{
	enum { WALL_FREQUENCY = 1000, THINNED_FREQUENCY = 99 };
	struct sampling_options *sampling = &arguments->sampling;

	if (sampling->call_graph.mode == CALL_GRAPH_NONE)
		sampling->call_graph.mode = CALL_GRAPH_UNWIND;
	if (!sampling->frequency && !sampling->period) {
		sampling->frequency = WALL_FREQUENCY;
		sampling->thinned_frequency = THINNED_FREQUENCY;
	}
	sampling->with_children |= arguments->target.pids.count && !sampling->no_inherit;
}

static struct tacho_error *check_flight_recorder(const struct record_arguments *arguments)
{
	const char *path = arguments->recorder.path;
	const char *rival = arguments->switching.files_kept   ? "--switch-max-files"
			    : arguments->recorder.timestamped ? "--timestamp-filename"
			    : arguments->sampling.overwrite   ? "--overwrite"
			    : arguments->time == CHOICE_NO    ? "--no-timestamp"
							      : NULL;

	if (!path || text_equal(path, "-"))
		return error_hint(error_new("--keep needs a folder for its segments"),
				  "name one with -o");
	return rival ? error_hint(error_new("--keep does not go with %s", rival),
				  "leave out one of them")
		     : NULL;
}

static struct tacho_error *settle(struct invocation *call, struct record_arguments *arguments)
{
	struct sampling_options *sampling = &arguments->sampling;

	call->quiet = arguments->quiet;
	arguments->switching.enabled |= !!arguments->trigger;
	if (rotation_keeps_folder(&arguments->switching))
		TRY(check_flight_recorder(arguments));
	else
		arguments->recorder.timestamped |= arguments->switching.enabled;
	arguments->switching.enabled |= rotation_keeps_folder(&arguments->switching);
	if (!arguments->recorder.path)
		arguments->recorder.path = "perf.data";
	if (text_equal(arguments->recorder.path, "-") && isatty(STDOUT_FILENO))
		return error_hint(error_new("a recording is not written to a terminal"),
				  "pipe it into a command, or name a file with -o");
	if (arguments->switching.files_kept && !arguments->switching.enabled)
		return error_new("--switch-max-files needs --switch-output");
	if (arguments->switching.command && text_equal(arguments->recorder.path, "-"))
		return error_hint(error_new("--on-segment needs files"), "name one with -o");
	if (arguments->copies_kernel &&
	    (arguments->switching.enabled || arguments->recorder.timestamped ||
	     text_equal(arguments->recorder.path, "-")))
		return error_new("--kcore makes one folder, and so no pipe and no series of files");
	if (arguments->target.cgroups.count && !arguments->target.cpus)
		arguments->target.all_cpus = true;
	arguments->recorder.command_line = call->command_line;
	sampling->data_address |= arguments->data;
	sampling->data_source |= arguments->data;
	sampling->data_mmap |= arguments->data;
	sampling->no_time = arguments->time == CHOICE_NO;
	sampling->no_mmap_build_ids =
		arguments->mmap_build_ids == CHOICE_NO || arguments->recorder.no_build_ids;
	sampling->prompt_mappings = !arguments->recorder.no_capture || sampling->wall;
	if (sampling->wall)
		choose_wall_defaults(arguments);
	return NULL;
}

static void tell(struct record_job *job, const char *before, const char *name, const char *after)
{
	struct out *err = job->call->err;

	if (job->arguments->quiet)
		return;
	out_printf(err, "[ tacho record: %s", before);
	out_terminal_text(err, name, 0);
	out_printf(err, "%s ]\n", after);
	tacho_error_free(out_flush(err));
}

static void list_events(struct record_job *job)
{
	VEC_FOREACH(event, &job->events.events)
		note(job->call->notes, "%s: type %" PRIu32 ", config %#" PRIx64 ", %s %" PRIu64,
		     event->name, event->attr.type, event->attr.config,
		     event->attr.freq ? "frequency" : "period", event->attr.sample_period);
}

/* Signalling every JVM of a machine or a user takes the flag itself. */
static struct tacho_error *care_for_runtimes(struct record_job *job, const char *const **settings)
{
	struct record_arguments *arguments = job->arguments;
	bool names_tasks = arguments->target.pids.count || arguments->target.tids.count;
	bool has_stacks = arguments->sampling.call_graph.mode != CALL_GRAPH_NONE;

	if (!choice_or(arguments->runtimes, arguments->runtimes_by_default))
		return NULL;
	TRY(runtime_care_create(
		&(struct runtime_care_options){
			.launches = job->call->argc && !names_tasks,
			.attaches = names_tasks || arguments->runtimes == CHOICE_YES,
			.reads_frames = arguments->sampling.no_python_frames ||
					(has_stacks && python_probe_is_possible()),
			.has_stacks = has_stacks,
			.notes = job->call->notes},
		&arguments->recorder.runtimes));
	*settings = runtime_care_settings(arguments->recorder.runtimes);
	return NULL;
}

static struct tacho_error *keep_kernel(struct record_job *job)
{
	struct record_arguments *arguments = job->arguments;
	AUTO(store_close) struct store store = {0};
	struct build_id given = {0}, running;

	if (arguments->vmlinux) {
		AUTO_CLOSE int fd = -1;

		TRY(file_open_regular(AT_FDCWD, arguments->vmlinux, &fd, NULL));
		TRY(build_id_of_file(arguments->vmlinux, &given));
		running = build_id_of_kernel();
		if (running.size && !build_id_equal(&given, &running))
			return error_hint(error_new("--vmlinux: %s is not the running kernel",
						    arguments->vmlinux),
					  "name the file with the build ID that 'tacho "
					  "buildid-list -k' prints");
		TRY(store_open(&store));
		TRY(store_add_program(&store, arguments->vmlinux));
	}
	if (!arguments->copies_kernel)
		return NULL;
	TRY(kernel_copy_make("/proc", job->kernel_folder = arguments->recorder.path));
	TRY_ALLOC(arguments->recorder.path = arena_format(
			  &job->call->arena, "%s/" KERNEL_COPY_RECORDING, job->kernel_folder));
	return NULL;
}

static struct tacho_error *start(struct record_job *job)
{
	struct record_arguments *arguments = job->arguments;
	struct sampler_setup setup = {.machine = job->names.machine,
				      .events = &job->events,
				      .target = &job->target,
				      .selection = job->selection,
				      .options = &arguments->sampling,
				      .notes = job->call->notes,
				      .command = job->call->argc ? job->call->argv[0] : NULL,
				      .default_events = !arguments->events.words.count &&
							!arguments->metrics.definitions};
	struct measurement_options measuring = {.command = job->call->argv,
						.delay = arguments->delay,
						.control = arguments->control,
						.stdout_to_stderr =
							arguments->stdout_to_stderr ||
							text_equal(arguments->recorder.path, "-"),
						.stop = &stop_signals,
						.exit_status = &job->call->exit_status};

	TRY(care_for_runtimes(job, &measuring.settings));
	TRY(measurement_open(&measuring, &job->target, &job->measurement));
	if (arguments->switching.enabled || arguments->sampling.overwrite)
		user_signal_catch();
	setup.delayed = job->measurement.delayed;
	TRY(measurement_prepare(&job->measurement));
	pid_t command = job->measurement.workload.pid;

	if (command && job->target.kind == TARGET_TASKS && job->selection.has_user &&
	    job->selection.user == getuid())
		TRY(target_add_thread(&job->target, command, command));
	if (arguments->realtime &&
	    sched_setscheduler(0, SCHED_FIFO,
			       &(struct sched_param){.sched_priority = arguments->realtime}) < 0)
		return error_hint(error_from_errno(errno, "cannot take real-time priority %d",
						   arguments->realtime),
				  "it is 1 to 99, and needs root");
	/* After the command is forked, or that would hold the folder's lock. */
	TRY(rotation_open(&job->rotation, &arguments->switching, job->call->notes,
			  &arguments->recorder));
	if (arguments->trigger)
		TRY(trigger_open(&job->trigger, &job->names, arguments->trigger, &setup));
	TRY(keep_kernel(job));
	TRY(recorder_open(&setup, &arguments->recorder, &job->recorder));
	if (arguments->recorder.runtimes) {
		runtime_care_set_command(arguments->recorder.runtimes, command);
		/* Now as well, since one that exits meanwhile cannot be asked at the end. */
		runtime_care_ask_for_maps(arguments->recorder.runtimes);
	}
	if (arguments->verbose)
		list_events(job);
	if (!setup.delayed && job->target.kind != TARGET_COMMAND)
		TRY(sampler_enable(recorder_sampler(job->recorder), NULL, true));
	TRY(measurement_start(&job->measurement));
	TRY(recorder_start(job->recorder));
	job->rotation.recorder = job->recorder;
	return NULL;
}

static void tell_of_file(struct record_job *job)
{
	if (job->arguments->switching.enabled &&
	    (!job->rotation.folder.path || job->arguments->verbose))
		tell(job, "Dump ", recorder_finished_path(job->recorder), "");
}

/* Where the recording is, once it is finished. */
static const char *place_of(const struct record_job *job)
{
	return job->rotation.folder.path ?: job->kernel_folder ?: recorder_finished_path(job->recorder);
}

static struct tacho_error *switch_or_snapshot(struct record_job *job)
{
	if (!job->arguments->switching.enabled)
		return recorder_snapshot(job->recorder);
	TRY(rotation_switch(&job->rotation, job->measurement.start));
	tell_of_file(job);
	return NULL;
}

static struct tacho_error *obey_commands(struct record_job *job)
{
	enum control_command command;
	const char *argument;

	while ((command = measurement_next_command(&job->measurement, &argument))) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			note_error(job->call->notes,
				   recorder_enable(job->recorder, *argument ? argument : NULL,
						   command == CONTROL_ENABLE));
		else if (command == CONTROL_SNAPSHOT)
			TRY(switch_or_snapshot(job));
		else if (command == CONTROL_EVLIST)
			list_events(job);
		else if (command == CONTROL_UNKNOWN)
			note(job->call->notes,
			     "--control: 'record' takes enable, disable, snapshot, evlist, stop "
			     "and ping, not '%s'",
			     argument);
		job->stops |= command == CONTROL_STOP;
		measurement_acknowledge(&job->measurement, argument);
	}
	return NULL;
}

static struct tacho_error *step(struct record_job *job)
{
	const struct record_arguments *arguments = job->arguments;
	struct pollfd fds[MEASUREMENT_FDS];
	int timeout_ms =
		measurement_watch(&job->measurement, fds, rotation_deadline(&job->rotation));
	bool is_triggered;

	if (arguments->trigger && (timeout_ms < 0 || timeout_ms > TRIGGER_PERIOD_MS))
		timeout_ms = TRIGGER_PERIOD_MS;
	TRY(recorder_step(job->recorder, fds, MEASUREMENT_FDS, timeout_ms));
	TRY(trigger_take(&job->trigger, &is_triggered));
	TRY(obey_commands(job));
	TRY(segment_command_step(&job->rotation.command, false));
	uint64_t size = recorder_file_size(job->recorder);
	if (arguments->max_size &&
	    recorder_totals(job->recorder).bytes + size >= arguments->max_size) {
		note(job->call->notes, "stopping, since the recording has reached --max-size");
		job->stops = true;
	} else if (user_signal_take() || is_triggered ||
		   rotation_is_due(&job->rotation, measurement_elapsed(&job->measurement))) {
		TRY(switch_or_snapshot(job));
	}
	return NULL;
}

static void summarise(struct record_job *job)
{
	struct recorder_totals totals = recorder_totals(job->recorder);
	char before[64], after[64];

	if (totals.sampler.unsure_samples)
		note(job->call->notes,
		     "%" PRIu64 " samples are left out because root started their programs, which "
		     "ended before their user could be read; -a keeps every sample",
		     totals.sampler.unsure_samples);
	if (totals.sampler.truncated_aux)
		note(job->call->notes,
		     "the trace buffer was full %" PRIu64
		     " times; give it more pages with -m ,PAGES",
		     totals.sampler.truncated_aux);
	if (job->arguments->verbose)
		note(job->call->notes, "threads that read the rings: at most %zu",
		     MAX(totals.sampler.most_readers, 1));
	if (job->arguments->no_summary)
		return;
	/* The first is a matter for readers, and the second was said at the start. */
	totals.trust.aux_bytes = totals.trust.left_out_children = 0;
	trust_state(&totals.trust, NULL, job->call->notes);
	snprintf(before, sizeof(before), "Captured and wrote %" PRIu64 ".%03" PRIu64 " MB ",
		 totals.bytes / MIB, totals.bytes % MIB * 1000 / MIB);
	snprintf(after, sizeof(after), " (%" PRIu64 " samples)", totals.trust.samples);
	tell(job, before,
	     job->rotation.finished_files > 1 && !job->rotation.folder.path ? "in several files"
									    : place_of(job),
	     after);
}

struct tacho_error *record_run(struct invocation *call, struct record_arguments *arguments)
{
	AUTO(record_job_free)
	struct record_job job = {
		.call = call, .arguments = arguments, .measurement = MEASUREMENT_NONE};

	TRY(settle(call, arguments));
	TRY(machine_names_open(&job.names, call->notes));
	TRY(machine_names_add_markers(&job.names, call, &arguments->target));
	TRY(metric_arguments_parse(&arguments->metrics, &arguments->events, &job.names,
				   &arguments->target, &arguments->sampling,
				   arguments->hybrid_merge, &job.events));
	arguments->recorder.metric_definitions = arguments->metrics.definitions;
	TRY(selection_resolve(job.names.machine, &arguments->target, call->argc, &job.events,
			      &arguments->sampling, call->notes, &job.target, &job.selection));
	if (arguments->dry_run)
		return NULL;
	TRY(start(&job));
	while (!job.stops && !measurement_is_over(&job.measurement))
		TRY(step(&job));
	arguments->elapsed = measurement_elapsed(&job.measurement);
	TRY(rotation_finish(&job.rotation));
	tell_of_file(&job);
	measurement_end(&job.measurement);
	TRY(recorder_tidy(job.recorder));
	summarise(&job);
	TRY_ALLOC(arguments->finished_path = strdup(place_of(&job)));
	arguments->recorder.path = arguments->finished_path;
	return segment_command_step(&job.rotation.command, true);
}
