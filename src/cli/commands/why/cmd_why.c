#include "base/text.h"
#include "cli/commands/record/record_command.h"
#include "cli/recording_options.h"
#include "view/report/report_json.h"
#include "view/why/why_view.h"

enum { WHY_FORMAT = 1 };

struct why_arguments {
	struct record_arguments record;
	struct recording_arguments recording;
	struct why_options why;
	bool json, all;
};

static void arguments_free(struct why_arguments *arguments)
{
	record_arguments_free(&arguments->record);
}

#define AT(field) offsetof(struct why_arguments, field)

static const struct option options[] = {
	{'i', "input", "FILE",
	 "explain this recording or folder, or - for standard input (default: perf.data)",
	 OPTION_CALL, AT(recording), .parse = recording_add_input, .completion = COMPLETE_FILE},
	{0, "thread", "TID", "walk the critical path back from this thread", OPTION_INT,
	 AT(why.tid)},
	{0, "time", "RANGE",
	 "explain only START,END, as in 04:31,04:32, -5m or seconds, or a share such as 50%-100%",
	 OPTION_TEXT, AT(why.times)},
	{0, "all", NULL, "show every thread and every row, and not one screen", OPTION_FLAG,
	 AT(all)},
	{0, "json", NULL, "print the whole answer as JSON", OPTION_FLAG, AT(json)},
	{0},
};

static struct tacho_error *explain(struct invocation *call, const struct why_arguments *arguments)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO(why_free) struct why why = {0};
	struct json_out json = {.out = call->out};

	TRY(open_recording(&arguments->recording, call->notes, &stream));
	TRY(why_explain(stream, &arguments->why, &why));
	why_state_trust(stream, call->notes);
	why_state_cost(stream, &why, call->notes);
	if (!arguments->json)
		return print_why(call->out, &why,
				 &(struct why_style){.path = stream->options.path,
						     .shows_all = arguments->all});
	json_out_begin_object(&json, NULL);
	json_out_u64(&json, "format", WHY_FORMAT);
	TRY(json_out_why(&json, &why));
	json_out_trust(&json, stream);
	json_out_end_object(&json);
	out_char(call->out, '\n');
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free)
	struct why_arguments arguments = {.record = {.sampling.wall = true,
						     .recorder.path = "perf.data",
						     .runtimes_by_default = true,
						     .no_summary = true}};
	struct record_arguments *record = &arguments.record;
	const struct target_spec *target = &record->target;

	TRY(parse_options(call, &arguments));
	arguments.recording.for_people = !arguments.json;
	arguments.recording.stream.needed_times = arguments.why.times;
	if (!call->argc && !target->pids.count && !target->tids.count && !target->all_cpus &&
	    !target->cpus && !target->user && !target->cgroups.count)
		return explain(call, &arguments);
	if (arguments.recording.input)
		return error_hint(
			error_new("-i explains a recording, so there is nothing to record"),
			"leave out -i, and name the new file with -o");
	if (text_equal(record->recorder.path, "-") || record->switching.enabled)
		return error_hint(
			error_new("'why' reads its recording back, so that must be one file"),
			"use 'tacho record --wall', and then 'tacho why -i FILE'");
	if (!record->events.words.count)
		TRY(VEC_PUSH(&record->events.words, "cpu-clock"));
	record->stdout_to_stderr = arguments.json;
	TRY(record_run(call, record));
	/* The answer is what was asked for, and its notes belong to it. */
	call->quiet = false;
	arguments.recording.input = record->recorder.path;
	return record->dry_run ? NULL : explain(call, &arguments);
}

const struct command cmd_why = {
	.name = "why",
	.summary = "explain where a program's wall time goes",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [[--] COMMAND...]\n[OPTIONS] "
		 "[-i FILE]",
	.description =
		"Record as 'tacho record --wall' does, or read such a recording. Split each "
		"thread's life into running, runnable and blocked, group the waits by cause, "
		"walk the critical path, and name deadlocks. It takes the options of 'tacho "
		"record'.",
	.groups = (const struct option_group[]){{options, 0, .overrides = "-i"},
						RECORD_OPTION_GROUPS(AT(record)),
						{symbol_options, AT(recording)},
						{0}},
	.options_first = true,
	.run = run,
};
