#include "cli/recording_options.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/recording/recording_text.h"

#include <inttypes.h>

struct evlist_arguments {
	struct recording_arguments recording;
	bool frequency, verbose, groups, fields;
};

#define AT(field) .offset = offsetof(struct evlist_arguments, field)

static const struct option options[] = {
	{'F', "freq", NULL, "show each event's frequency or period", OPTION_FLAG, AT(frequency)},
	{'v', "verbose", NULL, "show every attribute", OPTION_FLAG, AT(verbose)},
	{0, "trace-fields", NULL, "show each tracepoint's fields", OPTION_FLAG, AT(fields)},
	{'g', "group", NULL, "show groups, one a line", OPTION_FLAG, AT(groups)},
	{0},
};

static void print_groups(struct out *out, const struct recording_info *info)
{
	for (size_t i = 0; i < info->events.count; i++) {
		const struct recorded_event *event = info->events.items[i];
		bool continues = i + 1 < info->events.count &&
				 info->events.items[i + 1]->leader == event->leader;

		if (event->leader == i && continues) {
			out_terminal_text(out, event->group_name ? event->group_name : "", 0);
			out_char(out, '{');
		}
		out_terminal_text(out, event->name, 0);
		out_text(out, continues ? "," : event->leader == i ? "\n" : "}\n");
	}
}

static struct tacho_error *print_fields(struct out *out, struct stream *stream,
					const struct recorded_event *event)
{
	const char *lead = ": trace_fields: ";
	struct tracepoint_format *format;

	TRY(stream_tracepoint(stream, event, &format));
	if (!format) {
		out_text(out, ": (not a tracepoint)");
		return NULL;
	}
	VEC_FOREACH(field, &format->fields) {
		if (text_starts_with(field->name, "common_"))
			continue;
		out_text(out, lead);
		out_terminal_text(out, field->name, 0);
		lead = ",";
	}
	return NULL;
}

static struct tacho_error *print_event(struct out *out, struct stream *stream,
				       const struct recorded_event *event,
				       const struct evlist_arguments *arguments)
{
	out_terminal_text(out, event->name, 0);
	if (arguments->verbose) {
		out_text(out, ": ");
		print_attr(out, &event->attr, ": ");
	} else if (arguments->frequency) {
		out_printf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			   event->attr.sample_period);
	}
	TRY(arguments->fields ? print_fields(out, stream, event) : NULL);
	out_char(out, '\n');
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	struct evlist_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (arguments.groups && (arguments.verbose || arguments.frequency || arguments.fields))
		return error_new("--group does not go with --verbose, --freq or --trace-fields");
	TRY(open_recording(&arguments.recording, call->notes, &stream));

	const struct recording_info *info = stream->info;
	if (arguments.groups)
		print_groups(call->out, info);
	else
		VEC_FOREACH(event, &info->events)
			TRY(print_event(call->out, stream, *event, &arguments));
	return NULL;
}

const struct command cmd_evlist = {
	.name = "evlist",
	.summary = "list the events in a recording",
	.usage = "[OPTIONS]",
	.groups = (const struct option_group[]){{options, 0, .overrides = "-v --verbose"},
						{input_options, 0},
						{0}},
	.pages = true,
	.run = run,
};
