#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/output_file.h"
#include "cli/recording_options.h"
#include "perfdata/write/repair.h"
#include "symbol/archive.h"

struct archive_arguments {
	struct recording_arguments recording;
	const char *output;
	bool unpack, overwrite;
};

#define AT(field) .offset = offsetof(struct archive_arguments, field)

static const struct option options[] = {
	{'o', "output", "FILE", "the archive to write, or with --unpack the recording", OPTION_TEXT,
	 AT(output), .completion = COMPLETE_FILE},
	{0, "unpack", NULL, "put an archive's files in the store, and its recording in this folder",
	 OPTION_FLAG, AT(unpack)},
	{0, "overwrite", NULL, "when unpacking, replace a file that has the recording's name",
	 OPTION_FLAG, AT(overwrite)},
	{0, "all", NULL, "no effect: the recording is always packed too", OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *unpack(struct invocation *call,
				  const struct archive_arguments *arguments)
{
	const char *path = arguments->recording.input ? arguments->recording.input
						      : "perf.data" ARCHIVE_SUFFIX;
	struct archive_summary summary = {0};
	struct tacho_error *error =
		archive_unpack(path,
			       &(struct unpack_options){.recording = arguments->output,
							.overwrite = arguments->overwrite,
							.notes = call->notes},
			       &summary);
	AUTO_FREE char *recording = summary.recording;

	TRY(error);
	out_printf(call->out, "Put %zu files in the store.\n", summary.files);
	if (recording) {
		out_text(call->out, "Next: tacho report -i ");
		out_shell_word(call->out, recording);
		out_char(call->out, '\n');
	}
	return NULL;
}

static struct tacho_error *pack_as_one_file(struct invocation *call,
					    const struct archive_arguments *arguments,
					    const struct stream *stream, const char *path,
					    struct archive_summary *summary)
{
	const char *input = recording_path(&arguments->recording);
	struct stat status;

	if (!arguments->recording.more_inputs[0] && stat(input, &status) == 0 &&
	    !S_ISDIR(status.st_mode))
		return archive_pack(stream->symbolizer, input, path, call->notes, summary);
	AUTO_FREE char *joined = text_format("%s.%d.tmp", path, getpid());

	TRY_ALLOC(joined);
	TRY(repair_recording(input, arguments->recording.more_inputs, joined, NULL,
			     &(struct repair_totals){0}));
	struct tacho_error *error =
		archive_pack(stream->symbolizer, joined, path, call->notes, summary);

	unlink(joined);
	return error;
}

static struct tacho_error *pack(struct invocation *call, struct archive_arguments *arguments)
{
	const char *input = recording_path(&arguments->recording);
	AUTO_FREE char *beside = path_with_suffix(input, ARCHIVE_SUFFIX);
	const char *path = arguments->output ? arguments->output : beside;
	AUTO(stream_close_p) struct stream *stream = NULL;

	struct archive_summary summary = {0};

	TRY_ALLOC(beside);
	if (text_equal(input, "-"))
		return error_hint(error_new("a pipe cannot be packed"),
				  "save it first, as with 'tacho repair - FILE'");
	TRY(refuse_own_input(&arguments->recording, path));

	TRY(open_recording(&arguments->recording, call->notes, &stream));
	TRY(stream_run(stream, &(struct analysis){.needs.stacks = true}));
	TRY(pack_as_one_file(call, arguments, stream, path, &summary));
	out_printf(call->out,
		   "Packed the recording and %zu files, of %" PRIu64
		   " KiB. On the other machine, run:\n  tacho archive --unpack ",
		   summary.files, summary.bytes / KIB);
	out_shell_word(call->out, path);
	out_char(call->out, '\n');
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	struct archive_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	take_operand(call, &arguments.recording.input);
	TRY(refuse_operands(call));
	if (!arguments.unpack && !arguments.recording.input)
		arguments.recording.input = "perf.data";
	return arguments.unpack ? unpack(call, &arguments) : pack(call, &arguments);
}

const struct command cmd_archive = {
	.name = "archive",
	.summary = "pack a recording with what another machine needs to report it",
	.usage = "[OPTIONS] [RECORDING]\n--unpack [OPTIONS] [ARCHIVE]",
	.description = "Pack a recording with the binaries, debug files, kernel symbols and JIT "
		       "maps that its names come from, as RECORDING.tar.gz; or unpack such a file.",
	.groups =
		(const struct option_group[]){
			{input_options, 0}, {options, 0}, {symbol_options, 0}, {0}},
	.run = run,
};
