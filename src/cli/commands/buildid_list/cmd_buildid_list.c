#include "cli/recording_options.h"

#include "analysis/build_ids/build_ids.h"
#include "base/escape.h"
#include "object/identity.h"

struct buildid_list_arguments {
	struct recording_arguments recording;
	bool with_hits, kernel;
};

#define AT(field) .offset = offsetof(struct buildid_list_arguments, field)

static const struct option options[] = {
	{'H', "with-hits", NULL, "list only the objects that samples touched", OPTION_FLAG,
	 AT(with_hits)},
	{'k', "kernel", NULL, "print the running kernel's build ID", OPTION_FLAG, AT(kernel)},
	{0},
};

static void print_id(struct out *out, const struct build_id *id, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	out_padded(out, build_id_format(id, text), path ? -2 * BUILD_ID_LIMIT : 0);
	out_repeat(out, ' ', path != NULL);
	out_terminal_text(out, path ? path : "", 0);
	out_char(out, '\n');
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO_VEC build_id_vec ids = {0};
	struct buildid_list_arguments arguments = {0};
	struct build_id id = {0};

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (arguments.kernel && !(id = build_id_of_kernel()).size)
		return error_hint(error_new("the running kernel's build ID is not known"),
				  "it is read from /sys/kernel/notes, so mount sysfs");
	if (!id.size && arguments.recording.input)
		TRY(build_id_of_file(arguments.recording.input, &id));
	if (id.size) {
		print_id(call->out, &id, NULL);
		return NULL;
	}
	TRY(open_recording(&arguments.recording, call->notes, &stream));
	TRY(list_build_ids(stream, arguments.with_hits, &ids));
	VEC_FOREACH(entry, &ids)
		print_id(call->out, &entry->id, entry->path);
	return NULL;
}

const struct command cmd_buildid_list = {
	.name = "buildid-list",
	.summary = "list the build IDs of a recording's objects",
	.usage = "[OPTIONS]",
	.description = "List the build ID and path of each object in a recording. Given an ELF "
		       "file, print that file's build ID.",
	.groups = (const struct option_group[]){{input_options, 0}, {options, 0}, {0}},
	.pages = true,
	.run = run,
};
