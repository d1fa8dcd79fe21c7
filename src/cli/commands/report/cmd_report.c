#include "cli/commands/report/report_command.h"

struct report_command_arguments {
	struct report_arguments report;
	bool topdown;
};

static void arguments_free(struct report_command_arguments *arguments)
{
	metric_choice_free(&arguments->report.request.metrics);
}

static const struct option options[] = {
	{0, "topdown", NULL, "print the top-down verdict, and each hot function's split",
	 OPTION_FLAG, offsetof(struct report_command_arguments, topdown)},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free) struct report_command_arguments arguments = {0};
	struct report_arguments *report = &arguments.report;

	TRY(parse_options(call, &arguments));
	if (call->argc == 1)
		report->recording.stream.filter.symbol_part = call->argv[0];
	else
		TRY(refuse_operands(call));
	if (arguments.topdown && (report->request.layout.sort || report->request.layout.fields))
		return error_hint(error_new("--topdown has its own keys and columns"),
				  "leave it out: each table has the shares as columns");
	return run_report(call, report, arguments.topdown ? report_as_topdown(report) : NULL);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "show where a recording's samples fell",
	.usage = "[OPTIONS] [PART_OF_A_SYMBOL]",
	.description =
		"Group a recording's samples by command, object, function or other keys, with the "
		"call paths that lead to each. Whatever makes the picture incomplete, such as lost "
		"samples or missing symbols, is stated on standard error.",
	.groups =
		(const struct option_group[]){
			REPORT_OPTION_GROUPS(0),
			{recorded_metric_options,
			 offsetof(struct report_arguments, request.metrics)},
			{metric_source_options, offsetof(struct report_arguments, request.metrics)},
			{options},
			{0}},
	.run = run,
};
