#include "base/escape.h"
#include "cli/command.h"
#include "symbol/kernel.h"

#include <inttypes.h>

static const struct option options[] = {
	{'v', "verbose", NULL, "no effect: there is no more to say", OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO_FREE char *kallsyms = NULL;
	struct kernel_symbol found;

	TRY(parse_options(call, &found));
	if (!call->argc)
		return error_new("name a symbol of the running kernel");
	TRY(kernel_read_running(&kallsyms));
	for (int i = 0; i < call->argc; i++) {
		out_terminal_text(call->out, call->argv[i], 0);
		if (!kernel_find_symbol(kallsyms, call->argv[i], &found)) {
			out_text(call->out, ": not found\n");
			continue;
		}
		if (!found.start)
			return error_hint(
				error_new("the kernel hides its addresses from this user"),
				"run it as root");
		out_printf(call->out,
			   ": [%s] [%s] %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n",
			   *found.module ? found.module : "kernel",
			   *found.module ? found.module : "kernel.kallsyms", found.start, found.end,
			   found.start, found.end);
	}
	return NULL;
}

const struct command cmd_kallsyms = {
	.name = "kallsyms",
	.summary = "find where the running kernel has a symbol",
	.usage = "SYMBOL...",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
