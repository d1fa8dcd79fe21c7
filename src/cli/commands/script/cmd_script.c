#include "cli/metrics/metric_options.h"
#include "cli/recording_options.h"

#include "base/escape.h"
#include "base/text.h"
#include "cli/commands/script/event_files.h"
#include "view/recording/record_dump.h"
#include "view/recording/recording_text.h"
#include "view/script/sample_json.h"
#include "view/script/script.h"
#include "view/script/script_counts.h"

struct script_arguments {
	struct recording_arguments recording;
	struct script_options script;
	bool json, header, header_only, show_info, dump, per_event;
};

static struct tacho_error *parse_fields(void *request, const char *text)
{
	return field_request_parse(request, text);
}

#define AT(field) .offset = offsetof(struct script_arguments, field)

static const struct option options[] = {
	{'F', "fields", "FIELDS",
	 "what to print, or with + and - what to change, optionally after hw:, sw:, raw: or "
	 "trace:. The fields are comm, pid, tid, cpu, misc, tod, time, period, event, trace, addr, "
	 "data_src, weight, ins_lat, retire_lat, cgroup, ip, sym, symoff, dso, dsoff, srcline, "
	 "iregs, uregs, brstack, brstacksym, brstackoff, phys_addr, data_page_size and "
	 "code_page_size, metric, insn, insnlen, disasm",
	 OPTION_CALL, AT(script.fields), .parse = parse_fields},
	{'G', "hide-call-graph", NULL, "print no stacks", OPTION_FLAG, AT(script.hides_stacks)},
	{0, "stop-bt", "NAMES", "end each stack at the innermost of these functions", OPTION_TEXT,
	 AT(recording.stream.filter.outermost)},
	{0, "json", NULL, "print a line of JSON for each sample, with all that it has", OPTION_FLAG,
	 AT(json)},
	{0, "per-event-dump", NULL, "write each event's samples to RECORDING.EVENT.dump",
	 OPTION_FLAG, AT(per_event)},
	{'D', "dump-raw-trace", NULL, "print every record in the file's order, in hex and decoded",
	 OPTION_FLAG, AT(dump)},
	{0, "dump-unsorted-raw-trace", NULL, "the same", OPTION_FLAG, AT(dump)},
	{0, "addr2line", "PROGRAM", "no effect: tacho reads source lines by itself",
	 OPTION_NO_EFFECT},
	{'a', "all-cpus", NULL, "no effect: every CPU that was recorded is shown",
	 OPTION_NO_EFFECT},
	{0, "merge-callchains", NULL, "no effect: deferred user stacks always join their samples",
	 OPTION_NO_EFFECT},
	{0, "ns", NULL, "print times to the nanosecond", OPTION_FLAG, AT(script.nanoseconds)},
	{0, "reltime", NULL, "print times from the first record", OPTION_FLAG,
	 AT(script.relative_time)},
	{0, "deltatime", NULL, "print times from the record before", OPTION_FLAG,
	 AT(script.delta_time)},
	{0, "full-source-path", NULL, "show source files with their folders", OPTION_FLAG,
	 AT(script.full_source_paths)},
	{0, "show-task-events", NULL, "also print forks, exits and changes of name", OPTION_FLAG,
	 AT(script.tasks)},
	{0, "show-mmap-events", NULL, "also print mappings", OPTION_FLAG, AT(script.mappings)},
	{0, "show-switch-events", NULL, "also print context switches", OPTION_FLAG,
	 AT(script.switches)},
	{0, "show-lost-events", NULL, "also print where samples were lost", OPTION_FLAG,
	 AT(script.losses)},
	{0, "show-namespace-events", NULL, "also print namespaces", OPTION_FLAG,
	 AT(script.namespaces)},
	{0, "show-cgroup-events", NULL, "also print new cgroups", OPTION_FLAG, AT(script.cgroups)},
	{0, "show-bpf-events", NULL, "also print BPF programs that come and go", OPTION_FLAG,
	 AT(script.bpf)},
	{0, "show-text-poke-events", NULL, "also print changes to the kernel's code", OPTION_FLAG,
	 AT(script.text_pokes)},
	{0, "show-round-events", NULL, "also print the end of each pass over the buffers",
	 OPTION_FLAG, AT(script.rounds)},
	{0, "header", NULL, "print the recording's header first", OPTION_FLAG, AT(header)},
	{0, "header-only", NULL, "print only the header", OPTION_FLAG, AT(header_only)},
	{'I', "show-info", NULL, "add the machine's topology to the header", OPTION_FLAG,
	 AT(show_info)},
	{0},
};

/* Some clients read standard error with the samples, and all of them skip comments. */
static void print_as_comment(void *context, const char *text)
{
	struct invocation *call = context;

	out_text(call->err, "# tacho: ");
	out_terminal_text(call->err, text, 0);
	out_char(call->err, '\n');
}

static void arguments_free(struct script_arguments *arguments)
{
	metric_choice_free(&arguments->script.metrics);
}

/* A pipe has no features to say so, but no event of it samples. */
static bool holds_counts(const struct recording_info *info)
{
	bool samples = !info->events.count;

	VEC_FOREACH(event, &info->events)
		samples |= (*event)->attr.sample_period ||
			   (*event)->attr.sample_type != PERF_SAMPLE_IDENTIFIER;
	return info->features[FEATURE_STAT].present || !samples;
}

static struct tacho_error *run(struct invocation *call)
{
	struct notes notes = {.emit = print_as_comment, .context = call};
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO(arguments_free) struct script_arguments arguments = {0};
	AUTO(event_files_close) struct event_files files = {.call = call};

	TRY(parse_options(call, &arguments));
	if (call->argc && access(call->argv[0], F_OK) == 0 &&
	    !text_ends_with(call->argv[0], ".py") && !text_ends_with(call->argv[0], ".pl"))
		return error_hint(
			error_new("tacho does not run scripts such as '%s'", call->argv[0]),
			"name a recording with -i");
	if (call->argc)
		return error_hint(error_new("tacho does not run scripts such as '%s'; 'script "
					    "--json' feeds any language",
					    call->argv[0]),
				  HINT_LEFT_TO_PERF);
	if (arguments.json && (arguments.header || arguments.header_only))
		return error_new("--json has no header; 'tacho data convert --to-json' has one");
	if (arguments.json + arguments.dump + arguments.per_event > 1)
		return error_new("--json, -D and --per-event-dump exclude each other");
	arguments.recording.stream.file_order = arguments.dump;
	TRY(open_recording(&arguments.recording, &notes, &stream));
	if (arguments.header || arguments.header_only)
		print_recording_header(call->out, stream->reader, arguments.show_info);
	if (arguments.header_only)
		return NULL;
	if (arguments.dump)
		return print_records(call->out, stream->reader, true);
	files.recording = stream->options.path;
	if (holds_counts(stream->info) && (arguments.json || arguments.per_event))
		return error_hint(error_new("the recording has counts and no samples"),
				  "'tacho stat report' shows them, with -j as JSON");
	if (holds_counts(stream->info))
		return print_script_counts(call->out, TAKE(stream->reader), files.recording);
	arguments.script.choose_out = arguments.per_event ? event_files_choose : NULL;
	arguments.script.context = &files;
	arguments.script.merges_core_types = arguments.recording.hybrid_merge == CHOICE_YES;
	TRY(arguments.json ? print_sample_lines(call->out, stream, !arguments.script.hides_stacks)
			   : print_script(call->out, &arguments.script, stream));
	stream_state_trust(stream, &notes);
	return event_files_commit(&files);
}

const struct option_group script_groups[] = {
	{input_options, 0},
	{options, 0},
	{recorded_metric_options, offsetof(struct script_arguments, script.metrics)},
	{metric_source_options, offsetof(struct script_arguments, script.metrics)},
	{filter_options, 0},
	{switch_options, 0},
	{stack_options, 0},
	{symbol_options, 0},
	{hybrid_options, 0},
	{0}};

const struct command cmd_script = {
	.name = "script",
	.summary = "print every sample of a recording",
	.usage = "[OPTIONS]",
	.description = "Print a recording's samples in time order, with their stacks, in the form "
		       "that flame-graph tools and other readers of 'perf script' take.",
	.groups = script_groups,
	.pages = true,
	.run = run,
};
