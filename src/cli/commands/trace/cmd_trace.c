#include "analysis/syscall/sources.h"
#include "base/text.h"
#include "cli/commands/trace/trace_common.h"
#include "cli/commands/trace/trace_live.h"
#include "cli/output_file.h"

#include <errno.h>

#define AT(field) offsetof(struct trace_arguments, field)

static struct tacho_error *
show_recording(struct invocation *call, struct trace_arguments *arguments, struct trace_view *view)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO(tracer_destroy_p) struct tracer *tracer = NULL;
	AUTO_VEC int_vec cpus = {0};
	struct tracer_options options = trace_tracer_options(arguments, view);

	if (arguments->record.target.cpus)
		TRY(parse_number_list(arguments->record.target.cpus, &cpus));
	TRY(open_recording(&arguments->recording, call->notes, &stream));
	options.cpus = (struct cpu_list){.items = cpus.items, .count = cpus.count};
	options.stacks = arguments->view.lists && recording_has_stacks(stream->info);
	TRY(tracer_create(stream, &options, &tracer));
	TRY(trace_view_attach(view, tracer, stream));
	TRY(tracer_run(tracer));
	if (!tracer_totals(tracer)->samples)
		return error_hint(error_new("%s holds no system calls, tracepoints or page faults",
					    arguments->recording.input),
				  "record them with 'tacho trace record'");
	TRY(tracer_finish(tracer));
	TRY(trace_conclude(call, view, NULL));
	if (!recording_covers_every_cpu(stream->info))
		note(call->notes,
		     "the recording has only some CPUs, so the entry and the exit of a line may be "
		     "those of two calls; record without -C, and give -C here");
	if (options.follows_descriptors && !tracer_totals(tracer)->follows_descriptors &&
	    options.shows_calls)
		note(call->notes, "descriptors have no names, since the recording may lack calls "
				  "that change them");
	if (!syscall_row_of(arch_named(stream->info->arch), 0))
		note(call->notes,
		     "tacho knows the calls of x86-64 and arm64, and this recording is of %s",
		     stream->info->arch ?: "an unknown machine");
	return NULL;
}

static struct tacho_error *check_source(const struct invocation *call,
					const struct trace_arguments *arguments)
{
	const struct target_spec *target = &arguments->record.target;
	const char *input = arguments->recording.input;
	bool has_tasks = call->argc || target->pids.count || target->tids.count || target->user ||
			 arguments->cgroup;

	if (!input)
		return NULL;
	if (has_tasks || arguments->faults || arguments->record.events.filters.count ||
	    arguments->delay)
		return error_new(
			"-i shows what was recorded: it takes no command, -p, -t, -u, -G, -F, "
			"-D or --filter");
	return refuse_own_input(&arguments->recording, arguments->output);
}

/* Written as it goes, so that it can be watched, and outlasts a kill. */
static struct tacho_error *open_output(const char *path, int *fd)
{
	*fd = open(path,
		   O_WRONLY | O_CREAT | O_CLOEXEC |
			   (text_starts_with(path, "/dev/") ? O_APPEND : O_TRUNC),
		   0666);
	return *fd < 0 ? error_from_errno(errno, "cannot write %s", path) : NULL;
}

static struct tacho_error *run_trace(struct invocation *call)
{
	AUTO(trace_arguments_free) struct trace_arguments arguments = {0};
	AUTO(trace_view_free) struct trace_view view = {0};
	AUTO_CLOSE int fd = -1;

	TRY(parse_options(call, &arguments));
	TRY(trace_arguments_settle(&arguments));
	TRY(check_source(call, &arguments));
	const char *path = arguments.output, *input = arguments.recording.input;
	bool to_stdout = path ? text_equal(path, "-") : input && arguments.view.json;

	if (path && !to_stdout)
		TRY(open_output(path, &fd));
	AUTO_OUT struct out file = OUT_FD(fd, path);
	trace_view_start(&view,
			 fd >= 0     ? &file
			 : to_stdout ? call->out
				     : call->err,
			 &arguments.view);
	return input ? show_recording(call, &arguments, &view)
		     : trace_live(call, &arguments, &view);
}

static struct tacho_error *run_record(struct invocation *call)
{
	AUTO(trace_arguments_free) struct trace_arguments arguments = {0};
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(trace_plan_free) struct trace_plan plan = {0};
	struct event_arguments *events = &arguments.record.events;
	const struct target_spec *target = &arguments.record.target;

	TRY(parse_options(call, &arguments));
	TRY(trace_arguments_settle(&arguments));
	TRY(machine_create(&machine));
	/* As in perf, what is recorded beside the calls does not replace them. */
	if (arguments.syscalls == CHOICE_DEFAULT)
		arguments.syscalls = CHOICE_YES;
	TRY(trace_choose_events(
		&arguments, machine,
		(struct trace_request){.wants_arguments = true, .may_follow_descriptors = true},
		&plan));
	bool sees_itself = target->all_cpus || target->cpus || target->user ||
			   !(call->argc || target->pids.count || target->tids.count);
	VEC_FOREACH(word, &plan.events) {
		TRY(VEC_PUSH(&events->words, *word));
		if (sees_itself)
			TRY(VEC_PUSH(&events->filters,
				     (struct event_filter){.after = events->words.count}));
	}
	return record_run(call, &arguments.record);
}

static const struct command trace_record = {
	.name = "trace record",
	.summary = "record system calls into perf.data",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -t TID | -u USER | -a [[--] "
		 "COMMAND...]",
	.description = "Record what 'tacho trace' shows, for 'tacho trace -i'. With -e, the calls "
		       "that change descriptors are recorded too. The other options are those of "
		       "'tacho record'.",
	.groups = (const struct option_group[]){{trace_choice_options, 0,
						 .overrides = "-e --event --filter -F"},
						RECORD_OPTION_GROUPS(AT(record)),
						{0}},
	.options_first = true,

	.run = run_record,
};

const struct command cmd_trace = {
	.name = "trace",
	.summary = "show system calls, with their files and times",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -t TID | -u USER | -a | -C CPUS | "
		 "-G CGROUP "
		 "[[--] COMMAND...]\n[OPTIONS] -i FILE\nrecord ...",
	.description = "List system calls as strace does, but without stopping the program: each "
		       "with its duration, its paths and flags, and the file or peer of each "
		       "descriptor. The exit status is the command's.",
	.groups = (const struct option_group[]){{trace_choice_options, 0},
						{target_options, AT(record.target)},
						{trace_output_options, 0},
						{stack_options, AT(recording)},
						{symbol_options, AT(recording)},
						{0}},
	.options_first = true,
	.subcommands = (const struct command *const[]){&trace_record, NULL},
	.run = run_trace,
};
