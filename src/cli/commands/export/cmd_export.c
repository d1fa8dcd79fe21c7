#include "base/nearest.h"
#include "base/text.h"
#include "cli/metrics/metric_options.h"
#include "cli/output_file.h"
#include "cli/stack_profile_options.h"
#include "export/export.h"

#define FORMATS "folded|svg|html|pprof|firefox|speedscope|trace"

struct export_arguments {
	struct stack_profile_arguments stacks;
	const char *format, *output;
	enum choice wall, source;
	bool inverted, wakers;
	struct metric_choice colour;
};

static void arguments_free(struct export_arguments *arguments)
{
	metric_choice_free(&arguments->colour);
}

#define AT(field) offsetof(struct export_arguments, field)

static const struct option options[] = {
	{0, "format", FORMATS, "what to write (default: by the name after -o)", OPTION_TEXT,
	 AT(format)},
	{'o', "output", "FILE", "write this file, not standard output; gzipped if it ends in .gz",
	 OPTION_TEXT, AT(output), .completion = COMPLETE_FILE},
	{0, "inverted", NULL, "for folded, svg and html: start from the sampled functions",
	 OPTION_FLAG, AT(inverted)},
	{0, "wall", NULL,
	 "weigh by wall time, waits included (default: for a recording made with --wall)",
	 OPTION_CHOICE, AT(wall)},
	{0, "wakers", NULL, "in wall time, put the stack that ended each wait on top of it",
	 OPTION_FLAG, AT(wakers)},
	{0, "source", NULL,
	 "for html: embed the hottest functions' source and instructions (default: on)",
	 OPTION_CHOICE, AT(source)},
	{0, "colour-by", "METRIC", "for svg and html: colour each box by this metric", OPTION_TEXT,
	 AT(colour.names), .completion = COMPLETE_METRIC},
	{0},
};

static struct tacho_error *choose_format(const struct export_arguments *arguments,
					 const struct export_format **chosen)
{
	AUTO_FREE char *name = strdup(arguments->output ? arguments->output : "");
	struct nearest nearest = {.wanted = arguments->format ? arguments->format : ""};

	TRY_ALLOC(name);
	if (text_ends_with(name, ".gz"))
		*strrchr(name, '.') = '\0';
	for (*chosen = export_formats; (*chosen)->name; ++*chosen) {
		if (arguments->format ? text_equal_nocase(arguments->format, (*chosen)->name)
				      : text_ends_with(name, (*chosen)->suffix))
			return NULL;
		nearest_offer(&nearest, (*chosen)->name);
	}
	return nearest_hint(&nearest,
			    arguments->format
				    ? error_new("there is no format '%s'", arguments->format)
				    : error_new("'export' needs a --format"),
			    "the formats are " FORMATS);
}

static struct tacho_error *say_what_was_weighed(const struct stack_profile *stacks,
						const struct export_format *format,
						bool chosen_by_user, const struct notes *notes)
{
	AUTO_OUT struct out others = OUT_MEMORY;

	if (format->is_of_states)
		return NULL;
	if (stacks->wall && !chosen_by_user)
		note(notes,
		     "exported wall time, summed over threads; --no-wall takes the samples alone");
	if (!stacks->timeline.totals.count)
		note(notes,
		     "no samples were exported: the recording has none, or none pass the filters");
	if (stacks->weighing->is_merged)
		note(notes, "the weights are %s", stacks->weighing->measure);
	weighings_list(&stacks->weighings, stacks->weighing, &others);
	if (others.length && !format->has_every_event && !chosen_by_user)
		note(notes, "exported %s; --event takes the others: %s", stacks->weighing->name,
		     out_string(&others));
	return out_flush(&others);
}

static struct tacho_error *choose_colour(const struct metric_choice *choice,
					 const struct notes *notes, struct stack_profile *stacks)
{
	TRY(recording_metrics(stack_profile_info(stacks), choice, notes, &stacks->metrics));
	VEC_FOREACH(metric, &stacks->metrics.list) {
		if (metric->problem)
			continue;
		if (stacks->colour_metric)
			note(notes, "the colours are those of %s, and not of %s",
			     stacks->colour_metric->label, metric->label);
		else
			stacks->colour_metric = metric;
	}
	return stacks->colour_metric
		       ? NULL
		       : error_new("%s has no value in this recording", choice->names);
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(output_file_close) struct output_file file = {0};
	AUTO(stack_profile_free) struct stack_profile stacks = {0};
	const struct export_format *format;
	AUTO(arguments_free) struct export_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	take_operand(call, &arguments.stacks.recording.input);
	TRY(refuse_operands(call));
	TRY(choose_format(&arguments, &format));
	if (arguments.inverted && !format->needs.under_command)
		return error_hint(error_new("the %s format has no inverted form", format->name),
				  "its viewer inverts it");
	if (arguments.colour.names && format->write != export_svg && format->write != export_html)
		return error_new("--colour-by is for the svg and html formats");
	if (format->is_of_states || arguments.wakers || arguments.wall == CHOICE_YES) {
		const char *event = arguments.stacks.event;

		if (arguments.wall == CHOICE_NO || (event && !text_equal(event, WALL_EVENT)))
			return error_new(
				"--wall, --wakers and the trace format are of wall time, so they "
				"take neither --event nor --no-wall");
		arguments.wall = CHOICE_YES;
	}
	TRY(output_file_open(call, arguments.output, &file));
	if (format->is_gzipped && isatty(file.out->fd))
		return error_hint(
			error_new("the %s format is not written to a terminal", format->name),
			"name a file with -o");
	TRY(refuse_own_input(&arguments.stacks.recording, arguments.output));
	arguments.stacks.recording.for_people =
		format->write == export_svg || format->write == export_html;
	struct timeline_options needs = format->needs;

	needs.keeps_places &= arguments.source != CHOICE_NO;
	TRY(open_stack_profile(&arguments.stacks,
			       (struct stack_profile_options){.timeline = needs,
							      .skips_stacks = format->is_of_states,
							      .wall = arguments.wall,
							      .prefers_wall = true,
							      .wakers = arguments.wakers},
			       call->notes, &stacks));
	if (arguments.colour.names)
		TRY(choose_colour(&arguments.colour, call->notes, &stacks));
	TRY(export_write(file.out, format, &stacks, arguments.inverted,
			 arguments.output && text_ends_with(arguments.output, ".gz")));
	TRY(output_file_commit(&file));
	stream_state_trust(stacks.stream, call->notes);
	return say_what_was_weighed(&stacks, format, arguments.stacks.event || arguments.wall,
				    call->notes);
}

const struct command cmd_export = {
	.name = "export",
	.summary = "turn a recording into a flame graph, or another tool's format",
	.usage = "--format FORMAT [OPTIONS] [RECORDING]",
	.description =
		"Write a recording as folded stacks, a flame graph in SVG, a page that needs no "
		"network, a profile for pprof, the Firefox Profiler or speedscope, or the states "
		"of "
		"its threads for Perfetto.",
	.groups = (const struct option_group[]){{options, 0},
						{input_options, 0},
						{metric_source_options, AT(colour)},
						{weighing_options, 0},
						{hybrid_options, 0},
						{filter_options, 0},
						{stack_options, 0},
						{symbol_options, 0},
						{0}},
	.run = run,
};
