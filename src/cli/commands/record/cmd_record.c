#include "cli/commands/record/record_command.h"

static const struct option kernel_options[] = {
	{0, "vmlinux", "FILE", "keep this image of the running kernel in the store, for 'annotate'",
	 OPTION_TEXT, offsetof(struct record_arguments, vmlinux), .completion = COMPLETE_FILE},
	{0, "kcore", NULL, "make the output a folder that also has the running kernel's code",
	 OPTION_FLAG, offsetof(struct record_arguments, copies_kernel)},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO(record_arguments_free) struct record_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	return record_run(call, &arguments);
}

const struct command cmd_record = {
	.name = "record",
	.summary = "sample a command, tasks or CPUs into perf.data",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -t TID | -u USER | -a | -C CPUS "
		 "[[--] COMMAND...]",
	.description =
		"Sample events, by default cycles, into a file that tacho and perf both read. The "
		"file is a valid recording at every moment, and the one it replaces is kept with "
		".old after its name. The exit status is the command's.",
	.groups = (const struct option_group[]){RECORD_OPTION_GROUPS(0),
						RECORD_METRIC_OPTION_GROUPS(0),
						{kernel_options, 0},
						{0}},
	.options_first = true,
	.run = run,
};
