#include "cli/recording_options.h"

#include "base/escape.h"
#include "view/recording/recording_text.h"

#include <inttypes.h>

struct evlist_arguments {
	struct recording_arguments recording;
	bool frequency, verbose, groups;
};

#define AT(field) .offset = offsetof(struct evlist_arguments, field)

static const struct option options[] = {
	{'F', "freq", NULL, "show each event's frequency or period", OPTION_FLAG, AT(frequency)},
	{'v', "verbose", NULL, "show every attribute", OPTION_FLAG, AT(verbose)},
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

static void print_event(struct out *out, const struct recorded_event *event,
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
	out_char(out, '\n');
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	struct evlist_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (arguments.groups && (arguments.verbose || arguments.frequency))
		return error_new("--group does not go with --verbose or --freq");
	TRY(open_recording(&arguments.recording, call->notes, &stream));

	const struct recording_info *info = stream->info;
	if (arguments.groups)
		print_groups(call->out, info);
	else
		VEC_FOREACH(event, &info->events)
			print_event(call->out, *event, &arguments);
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
