#include "cli/output_file.h"
#include "cli/recording_options.h"
#include "view/script/sample_json.h"

struct convert_arguments {
	struct recording_arguments recording;
	const char *json;
};

static const struct option options[] = {
	{0, "to-json", "FILE", "write this file; - is standard output", OPTION_TEXT,
	 offsetof(struct convert_arguments, json), .completion = COMPLETE_FILE},
	{0},
};

static struct tacho_error *convert(struct invocation *call)
{
	struct convert_arguments arguments = {.recording.inlines = CHOICE_NO};
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO(output_file_close) struct output_file file = {0};

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (!arguments.json)
		return error_hint(error_new("name the new file with --to-json"),
				  "'tacho export' makes other formats");
	TRY(refuse_own_input(&arguments.recording, arguments.json));
	TRY(open_recording(&arguments.recording, call->notes, &stream));
	TRY(output_file_open(call, arguments.json, &file));
	TRY(print_perf_json(file.out, stream));
	stream_state_trust(stream, call->notes);
	return output_file_commit(&file);
}

static const struct command data_convert = {
	.name = "data convert",
	.summary = "write a recording's samples in perf's JSON",
	.usage = "[OPTIONS] --to-json FILE",
	.groups = (const struct option_group[]){{input_options, 0},
						{options, 0},
						{filter_options, 0},
						{symbol_options, 0},
						{0}},
	.run = convert,
};

static struct tacho_error *run(struct invocation *call)
{
	TRY(parse_options(call, NULL));
	TRY(enter_subcommand(call));
	return call->command->run(call);
}

const struct command cmd_data = {
	.name = "data",
	.summary = "convert a recording",
	.usage = "convert [OPTIONS]",
	.options_first = true,
	.subcommands = (const struct command *const[]){&data_convert, NULL},
	.run = run,
};
