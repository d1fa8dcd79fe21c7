#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/version/features.h"

static const struct option options[] = {
	{'q', "quiet", NULL, "print nothing", OPTION_FLAG, 0},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO_VEC string_vec names = {0};
	const char *list = NULL;
	bool quiet = false, present = false;

	TRY(parse_options(call, &quiet));
	if (call->command->subcommands)
		TRY(enter_subcommand(call));
	take_operand(call, &list);
	TRY(refuse_operands(call));
	TRY(text_split(&call->arena, list ?: "", ",", &names));
	if (!names.count)
		return error_new("name some features, with commas between them");
	VEC_FOREACH(name, &names) {
		TRY(check_feature(quiet ? NULL : call->out, *name, &present));
		call->exit_status |= !present;
	}
	return NULL;
}

static const struct command feature = {
	.name = "check feature",
	.summary = "exit with 0 if this build has all these features",
	.usage = "[-q] FEATURE,...",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};

const struct command cmd_check = {
	.name = "check",
	.summary = "tell a script what this build can do",
	.usage = "feature [-q] FEATURE,...",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.subcommands = (const struct command *const[]){&feature, NULL},
	.run = run,
};
