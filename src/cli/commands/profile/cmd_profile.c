#include "base/escape.h"
#include "base/text.h"
#include "cli/commands/record/record_command.h"
#include "cli/commands/report/report_command.h"
#include "cli/output_file.h"
#include "cli/stack_profile_options.h"
#include "export/export.h"
#include "view/profile/overview.h"

#include <errno.h>
#include <stdio.h>

/* Each sample copies a stack, so the rate is lower than record's. */
enum { PROFILE_FREQUENCY = 1000 };
/* Starting a program takes much of a run that is shorter. */
#define SHORT_RUN_SECONDS 0.1

struct profile_arguments {
	struct record_arguments record;
	const char *page;
	bool whole_names;
	enum choice source;
};

static void arguments_free(struct profile_arguments *arguments)
{
	record_arguments_free(&arguments->record);
}

static const struct option options[] = {
	{0, "html", "FILE", "write this page, not profile.html", OPTION_TEXT,
	 offsetof(struct profile_arguments, page), .completion = COMPLETE_FILE},
	{0, "whole-names", NULL, "keep every template argument, parameter and folder", OPTION_FLAG,
	 offsetof(struct profile_arguments, whole_names)},
	{0, "source", NULL,
	 "embed the hottest functions' source and instructions in it (default: on)", OPTION_CHOICE,
	 offsetof(struct profile_arguments, source)},
	{0},
};

/* Samples at a frequency measure CPU time, whatever their event. */
static void point_to_waits(struct out *out, const struct record_arguments *record,
			   const struct stack_profile *stacks)
{
	const struct event_attr *attr = &stacks->stream->info->events.items[0]->attr;
	bool is_for_tasks =
		!record->target.all_cpus && !record->target.cpus && !record->target.user;
	double seconds = (double)record->elapsed / (double)NS_PER_SECOND;
	double ran = attr->freq ? (double)stacks->weighing->samples / (double)attr->sample_freq
				: seconds;

	if (record->sampling.wall) {
		out_text(out, "\nFor the waits and the critical path, run: tacho why -i ");
		out_shell_word(out, record->recorder.path);
	} else if (is_for_tasks && !record->events.words.count && !record->delay &&
		   !record->control && !record->sampling.overwrite &&
		   !record->sampling.all_kernel && !record->metrics.definitions &&
		   seconds > SHORT_RUN_SECONDS && ran < seconds / 2) {
		out_printf(out,
			   "\nThe samples cover %.2f s of %.2f s; the rest was spent %swaiting. "
			   "'tacho why' says for what.",
			   ran, seconds, attr->exclude_kernel ? "in the kernel or " : "");
	}
}

/* As a recording is kept. */
static struct tacho_error *keep_old_page(const struct output_file *page, const char *path)
{
	AUTO_FREE char *old = text_format("%s.old", path);

	TRY_ALLOC(old);
	return page->draft.draft_path && rename(path, old) < 0 && errno != ENOENT
		       ? error_from_errno(errno, "cannot keep %s as %s", path, old)
		       : NULL;
}

static struct tacho_error *write_page(const struct profile_arguments *arguments,
				      const struct stack_profile_arguments *recording,
				      const struct stack_profile *samples, struct output_file *page)
{
	AUTO(stack_profile_free) struct stack_profile wall = {0};

	if (arguments->record.sampling.wall)
		TRY(open_stack_profile(
			recording,
			(struct stack_profile_options){.timeline = samples->timeline.options,
						       .wall = CHOICE_YES},
			NULL, &wall));
	TRY(export_html(page->out, wall.stream ? &wall : samples, false));
	TRY(out_flush(page->out));
	TRY(keep_old_page(page, arguments->page));
	return output_file_commit(page);
}

static struct tacho_error *show(struct invocation *call, const struct profile_arguments *arguments,
				struct output_file *page)
{
	struct stack_profile_arguments recording = {
		.recording = {.input = arguments->record.recorder.path,
			      .for_people = true,
			      .whole_names = arguments->whole_names ? CHOICE_YES : CHOICE_DEFAULT}};
	AUTO(stack_profile_free) struct stack_profile stacks = {0};
	const struct metric_arguments *metrics = &arguments->record.metrics;

	TRY(open_stack_profile(&recording,
			       (struct stack_profile_options){
				       .timeline = {.keeps_times = true,
						    .keeps_places = arguments->source != CHOICE_NO,
						    .under_command = true}},
			       metrics->definitions ? NULL : call->notes, &stacks));
	TRY(write_page(arguments, &recording, &stacks, page));
	if (arguments->record.quiet)
		return NULL;
	TRY(metrics->definitions ? report_sampled_metrics(call, recording.recording.input,
							  metrics->sampling.topdown ||
								  metrics->sampling.topdown_level)
				 : print_hottest_functions(call->out, &stacks));
	point_to_waits(call->out, &arguments->record, &stacks);
	out_text(call->out, "\nOpen ");
	out_terminal_text(call->out, arguments->page, 0);
	out_text(call->out, " for the flame graph, or run: tacho report -i ");
	out_shell_word(call->out, recording.recording.input);
	out_char(call->out, '\n');
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free)
	struct profile_arguments arguments = {
		.record = {.sampling.call_graph.mode = CALL_GRAPH_UNWIND,
			   .recorder.path = "perf.data",
			   .hybrid_merge = true,
			   .runtimes_by_default = true,
			   .no_summary = true},
		.page = "profile.html"};
	struct record_arguments *record = &arguments.record;
	AUTO(output_file_close) struct output_file page = {0};

	TRY(parse_options(call, &arguments));
	if (!call->argc && !record->target.pids.count && !record->target.tids.count &&
	    !record->target.all_cpus && !record->target.cpus && !record->target.user)
		return error_hint(error_new("'profile' needs something to profile"),
				  "give a command, -p PID, or -a for the whole machine");
	if (text_equal(record->recorder.path, "-") || record->switching.enabled ||
	    record->recorder.timestamped || text_equal(record->recorder.path, arguments.page))
		return error_hint(error_new("'profile' reads its recording back, so that must be "
					    "one file of its own"),
				  "use 'tacho record' and 'tacho export'");
	if (!record->sampling.frequency && !record->sampling.period)
		record->sampling.frequency = PROFILE_FREQUENCY;
	/* Before the command runs, to learn whether the page can be written. */
	TRY(output_file_open(call, arguments.page, &page));
	output_file_close(&page);
	TRY(record_run(call, record));
	if (record->dry_run)
		return NULL;
	TRY(output_file_open(call, arguments.page, &page));
	return show(call, &arguments, &page);
}

const struct command cmd_profile = {
	.name = "profile",
	.summary = "record with whole stacks, and draw a flame graph",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [[--] COMMAND...]",
	.description = "Record with --call-graph unwind at 1000 Hz, print the hottest functions "
		       "and how far they can be trusted, and write perf.data and profile.html. It "
		       "takes the options of 'tacho record'.",
	.groups =
		(const struct option_group[]){
			{options, 0}, RECORD_OPTION_GROUPS(0), RECORD_METRIC_OPTION_GROUPS(0), {0}},
	.options_first = true,
	.run = run,
};
