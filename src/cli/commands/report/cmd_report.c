#include "cli/commands/report/report_command.h"

static struct tacho_error *run(struct invocation *call)
{
	struct report_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	if (call->argc == 1)
		arguments.recording.stream.filter.symbol_part = call->argv[0];
	else
		TRY(refuse_operands(call));
	return run_report(call, &arguments, NULL);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "show where a recording's samples fell",
	.usage = "[OPTIONS] [PART_OF_A_SYMBOL]",
	.description =
		"Group a recording's samples by command, object, function or other keys, with the "
		"call paths that lead to each. Whatever makes the picture incomplete, such as lost "
		"samples or missing symbols, is stated on standard error.",
	.groups = (const struct option_group[]){REPORT_OPTION_GROUPS(0), {0}},
	.run = run,
};
