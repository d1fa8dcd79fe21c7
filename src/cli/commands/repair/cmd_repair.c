#include <inttypes.h>

#include "base/text.h"
#include "cli/recording_options.h"
#include "perfdata/write/repair.h"

struct repair_arguments {
	struct recording_arguments recording;
	const char *output;
};

static const struct option options[] = {
	{'o', "output", "FILE", "write this file; by default the input's name and .repaired",
	 OPTION_TEXT, offsetof(struct repair_arguments, output), .completion = COMPLETE_FILE},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	struct repair_arguments arguments = {0};
	struct repair_totals totals = {0};

	TRY(parse_options(call, &arguments));
	take_operand(call, &arguments.recording.input);
	take_operand(call, &arguments.output);
	TRY(refuse_operands(call));

	const char *input = recording_path(&arguments.recording);
	AUTO_FREE char *beside =
		path_with_suffix(text_equal(input, "-") ? "perf.data" : input, ".repaired");
	TRY_ALLOC(beside);
	const char *output = arguments.output ? arguments.output : beside;
	TRY(repair_recording(input, arguments.recording.more_inputs, output, call->notes, &totals));
	note(call->notes, "wrote %s, with %" PRIu64 " samples in %" PRIu64 " records", output,
	     totals.samples, totals.records);
	return NULL;
}

const struct command cmd_repair = {
	.name = "repair",
	.summary = "make a clean copy of a recording that was cut short",
	.usage = "[OPTIONS] [INPUT [OUTPUT]]",
	.description = "Copy every whole record of a recording whose writer was killed, whose disk "
		       "filled, or that was cut short, into a file that perf and other readers "
		       "accept. tacho itself reads such recordings as they are. A folder, or "
		       "several recordings, become one file.",
	.groups = (const struct option_group[]){{input_options, 0}, {options, 0}, {0}},
	.run = run,
};
