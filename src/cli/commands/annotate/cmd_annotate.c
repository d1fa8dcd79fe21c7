#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands/annotate/annotate_types.h"
#include "cli/commands/report/report_command.h"
#include "view/annotate/annotation_text.h"
#include "view/metrics/metric_lines.h"

struct annotate_arguments {
	struct report_arguments report;
	const char *symbol, *data_type;
	bool brief, hot_lines, samples, period, skip_missing;
	struct invocation *call;
};

#define AT(field) .offset = offsetof(struct annotate_arguments, field)

static const struct option options[] = {
	{'s', "symbol", "NAME", "the function to annotate, as the operand does", OPTION_TEXT,
	 AT(symbol)},
	{0, "data-type", "NAME", "show the layouts of the accessed types, or of this one, not code",
	 OPTION_TEXT, AT(data_type), .implied = ""},
	{0, "stdio2", NULL, "print text as the browser draws it, with labels and arrows",
	 OPTION_FLAG, AT(brief)},
	{'l', "print-line", NULL, "print the hottest source lines before each function",
	 OPTION_FLAG, AT(hot_lines)},
	{'P', "full-paths", NULL, "show source files with their folders", OPTION_FLAG,
	 AT(report.annotation.full_paths)},
	{'n', "show-nr-samples", NULL, "show sample counts in place of shares", OPTION_FLAG,
	 AT(samples)},
	{0, "show-total-period", NULL, "show periods in place of shares", OPTION_FLAG, AT(period)},
	{0, "group", NULL, "show events side by side (default: those recorded as a group)",
	 OPTION_CHOICE, AT(report.request.group)},
	{0, "percent-limit", "PERCENT", "leave out functions below this share", OPTION_DOUBLE,
	 AT(report.request.percent_limit)},
	{0, "skip-missing", NULL, "say nothing of functions whose code cannot be found",
	 OPTION_FLAG, AT(skip_missing)},
	{'q', "quiet", NULL, "print no warnings", OPTION_FLAG, AT(report.table.hides_header)},
	{'m', "modules", NULL, "no effect: modules are always looked up", OPTION_NO_EFFECT},
	{0, "skip-empty", NULL, "no effect: events without samples are left out", OPTION_NO_EFFECT},
	{0},
};

static bool is_wanted(const struct annotate_arguments *arguments, const struct function *function)
{
	return function->symbol && !function->hidden &&
	       (!arguments->symbol || function_goes_by(function, arguments->symbol));
}

static struct tacho_error *check_symbol(const struct annotate_arguments *arguments,
					const struct report *report, const struct notes *notes)
{
	const struct profile *profile = report->profile;
	struct nearest nearest = {.wanted = arguments->symbol};

	for (size_t i = 0; i < profile->buckets.totals.count; i++)
		if (is_wanted(arguments, frame_function(&profile->stream->frames,
							profile_bucket(profile, i).leaf)))
			return NULL;
	stream_state_trust(report->stream, notes);
	if (!arguments->symbol)
		return error_new("no sample fell in a function that has a name");
	VEC_FOREACH(function, &profile->stream->frames.functions)
		if (function->name && !text_equal(function->name, arguments->symbol))
			nearest_offer(&nearest, function->name);
	return nearest_hint(&nearest,
			    error_new("no sample fell in a function named '%s'", arguments->symbol),
			    "'tacho report' lists the sampled functions");
}

static struct tacho_error *print_function(const struct annotate_arguments *arguments,
					  const struct histogram *histogram, const struct row *row,
					  struct out *out)
{
	const struct annotation_options *style = &arguments->report.annotation;
	struct stream *stream = histogram->profile->stream;
	const struct function *function = frame_function(&stream->frames, row->frame);
	AUTO(annotation_destroy_p) struct annotation *annotation = NULL;

	TRY(annotation_build(stream->table, function->image, function->symbol, style, &annotation));
	annotation->heading = short_names_find(stream->frames.short_names, function->name);
	TRY(annotation_count(annotation, histogram, row));
	if (arguments->hot_lines && annotation->sources.count) {
		out_text(out, "Hottest source lines\n");
		TRY(annotation_print_lines(annotation, style, out));
		out_char(out, '\n');
	}
	TRY(print_metrics_by_line(out, annotation, style, row));
	TRY(annotation_print(annotation, style,
			     arguments->brief ? ANNOTATION_BRIEF : ANNOTATION_FULL, out));
	out_char(out, '\n');
	return NULL;
}

/* An object whose code is missing is explained once, by its hottest function. */
struct failures {
	struct map objects;
	size_t count;
	struct tacho_error *held; /* the latest: the command's own error if nothing is printed */
};

static void failures_free(struct failures *failures)
{
	map_free(&failures->objects);
	tacho_error_free(failures->held);
}

static struct tacho_error *add_failure(const struct annotate_arguments *arguments,
				       struct failures *failures, const struct function *function,
				       struct tacho_error *error)
{
	if (error_is_no_memory(error))
		return error;
	failures->count++;
	if (map_find(&failures->objects, function->dso)) {
		tacho_error_free(error);
		return NULL;
	}
	note_error(arguments->skip_missing ? NULL : arguments->call->notes, failures->held);
	failures->held = error;
	return map_put(&failures->objects, function->dso, 0);
}

static struct tacho_error *print_functions(void *context, struct report *report, struct out *out)
{
	const struct annotate_arguments *arguments = context;
	const struct notes *notes = arguments->skip_missing ? NULL : arguments->call->notes;
	AUTO(failures_free) struct failures failures = {0};
	size_t printed = 0;

	TRY(check_symbol(arguments, report, arguments->call->notes));
	VEC_FOREACH(view, &report->views.views) {
		AUTO(histogram_destroy_p) struct histogram *histogram = NULL;

		TRY(report_histogram(report, view, &histogram));
		VEC_FOREACH(row, &histogram->rows) {
			const struct function *function =
				frame_function(&report->profile->stream->frames, row->frame);

			if (out->failure || !is_wanted(arguments, function))
				continue;
			struct tacho_error *error = print_function(arguments, histogram, row, out);

			printed += !error;
			if (error)
				TRY(add_failure(arguments, &failures, function, error));
		}
	}
	if (!printed && failures.held && !arguments->skip_missing)
		return TAKE(failures.held);
	TRY(out_flush(out));
	note_error(notes, TAKE(failures.held));
	if (failures.count > failures.objects.count)
		note(notes, "%zu more functions of the same objects were left out",
		     failures.count - failures.objects.count);
	if (!printed && !failures.count)
		note(arguments->call->notes, "no function reaches --percent-limit");
	return NULL;
}

static struct tacho_error *browse(void *context, struct report *report, struct tui *tui,
				  struct browser_options *browser)
{
	const struct annotate_arguments *arguments = context;

	TRY(check_symbol(arguments, report, NULL));
	browser->annotates = arguments->symbol ? arguments->symbol : "";
	return browser_run(tui, browser);
}

static void arguments_free(struct annotate_arguments *arguments)
{
	metric_choice_free(&arguments->report.request.metrics);
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free)
	struct annotate_arguments arguments = {
		.report.request = {.annotates = true,
				   .layout.default_sort = "dso,symbol",
				   .children = CHOICE_NO,
				   .call_graph = "none"},
		.report.recording.shows_interpreter = true,
		.call = call};

	TRY(parse_options(call, &arguments));
	if (call->argc && !arguments.symbol) {
		arguments.symbol = *call->argv++;
		call->argc--;
	}
	TRY(refuse_operands(call));
	if (arguments.samples && arguments.period)
		return error_new("--show-nr-samples and --show-total-period share one column");
	arguments.report.annotation.figure = arguments.samples  ? SHOW_SAMPLES
					     : arguments.period ? SHOW_PERIOD
								: SHOW_PERCENT;
	arguments.report.interface.stdio |= arguments.brief;
	call->quiet = arguments.report.table.hides_header;
	arguments.report.table.hides_header = true;
	if (arguments.data_type && arguments.symbol)
		return error_hint(
			error_new("--data-type shows types, and '%s' would name a function",
				  arguments.symbol),
			"name a type with --data-type=NAME, or choose functions with "
			"--symbols");
	if (arguments.data_type)
		return annotate_types(call, &arguments.report, arguments.data_type);
	return run_report(call, &arguments.report,
			  &(struct report_variant){.context = &arguments,
						   .print_tables = print_functions,
						   .browse = browse});
}

const struct command cmd_annotate = {
	.name = "annotate",
	.summary = "show the sampled instructions and source lines of functions",
	.usage = "[OPTIONS] [SYMBOL]",
	.description =
		"Disassemble a function, with its source lines between the instructions and the "
		"share of samples on each. Without a name, the browser opens on the hottest "
		"function, and plain text has every sampled function.",
	.groups =
		(const struct option_group[]){
			{input_options},
			{options},
			{interface_options, offsetof(struct report_arguments, interface)},
			{annotation_option_table, offsetof(struct report_arguments, annotation)},
			{recorded_metric_options,
			 offsetof(struct report_arguments, request.metrics)},
			{metric_source_options, offsetof(struct report_arguments, request.metrics)},
			{filter_options},
			{symbol_options},
			{hybrid_options},
			{0}},
	.run = run,
};
