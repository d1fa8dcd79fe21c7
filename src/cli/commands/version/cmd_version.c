#include "cli/command.h"

#include "base/text.h"
#include "cli/commands/version/features.h"

/* The perf release whose command lines and output tacho follows. */
#define PERF_LEVEL "7.3"

static const struct option options[] = {
	{0, "build-options", NULL, "list what this build can do", .kind = OPTION_FLAG},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	bool build_options = false;

	TRY(parse_options(call, &build_options));
	TRY(refuse_operands(call));
	/* Clients turn features on by the third word, so there it is perf's version. */
	if (text_starts_with(path_base_name(call->command_line[0]), "tacho"))
		out_text(call->out, "tacho version " TACHO_VERSION "\n");
	else
		out_text(call->out, "perf version " PERF_LEVEL ".0-tacho-" TACHO_VERSION "\n");
	if (build_options)
		print_features(call->out);
	return NULL;
}

const struct command cmd_version = {
	.name = "version",
	.summary = "print the version",
	.usage = "[--build-options]",
	.description = "Print tacho's version. Run under another name, such as through a link "
		       "called perf, it starts with the perf version whose interface it follows.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
