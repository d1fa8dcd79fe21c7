#include "base/text.h"
#include "cli/commands/record/record_command.h"
#include "cli/output_file.h"
#include "cli/recording_options.h"
#include "record/inject/inject.h"

struct inject_arguments {
	struct recording_arguments recording;
	struct inject_options inject;
};

#define AT(field) offsetof(struct inject_arguments, field)

static const struct option options[] = {
	{'v', "verbose", NULL, "no effect: what could not be added is always said",
	 OPTION_NO_EFFECT},
	{'i', "input", "FILE", "read this recording or folder (default: standard input)",
	 OPTION_CALL, AT(recording), .parse = recording_add_input, .completion = COMPLETE_FILE},
	{'o', "output", "FILE", "write this file (default: standard output)", OPTION_TEXT,
	 AT(inject.output), .completion = COMPLETE_FILE},
	{'b', "build-ids", NULL, "list the build IDs of the files that have samples", OPTION_FLAG,
	 AT(inject.hit_ids)},
	{0, "buildid-all", NULL, "list those of all files", OPTION_FLAG, AT(inject.all_ids)},
	{'B', "mmap2-buildids", NULL,
	 "put build IDs into the mappings that have samples, and drop other files' code",
	 OPTION_FLAG, AT(inject.hit_mappings)},
	{0, "mmap2-buildid-all", NULL, "put build IDs into all mappings of code", OPTION_FLAG,
	 AT(inject.all_mappings)},
	{'j', "jit", NULL, "write a file for each function in a jitdump, beside it, and map those",
	 OPTION_FLAG, AT(inject.jit)},
	{0, "convert-callchain", NULL, "unwind the stack copies, and store call chains instead",
	 OPTION_FLAG, AT(inject.unwinds)},
	{'z', "compression-level", "N", "compress with zstd, by default at level 1", OPTION_CALL,
	 AT(inject.compression_level), .implied = "1", .parse = set_compression_level},
	{'f', "force", NULL, "no effect: tacho reads a recording whoever owns it",
	 OPTION_NO_EFFECT},
	{0, "unwind-style", "STYLE", "no effect: tacho unwinds by itself", OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	struct inject_arguments arguments = {.inject.output = "-"};
	struct inject_options *inject = &arguments.inject;

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (!arguments.recording.input && isatty(STDIN_FILENO))
		return error_new("name a recording with -i, or pipe one in");
	if (text_equal(inject->output, "-") && isatty(STDOUT_FILENO))
		return error_new("name the new recording with -o, or pipe it on");
	TRY(recording_stream_options(&arguments.recording, call->notes, &inject->stream));
	inject->stream.path = arguments.recording.input ?: "-";
	TRY(arguments.recording.input ? refuse_own_input(&arguments.recording, inject->output)
				      : NULL);
	return inject_recording(inject);
}

const struct command cmd_inject = {
	.name = "inject",
	.summary = "copy a recording, with more in it for other readers",
	.usage = "[OPTIONS] [-i FILE] [-o FILE]",
	.description = "Copy a recording, and add build IDs, files for generated code, or unwound "
		       "stacks. tacho itself needs none of that. From a pipe, it writes only once "
		       "the input has ended.",
	.groups = (const struct option_group[]){{options, 0}, {symbol_options, 0}, {0}},
	.run = run,
};
