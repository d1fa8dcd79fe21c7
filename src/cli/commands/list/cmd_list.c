#include "base/text.h"
#include "cli/machine_names.h"
#include "cli/output_file.h"
#include "view/list/event_listing.h"
#include "view/probe/probe_text.h"

struct list_arguments {
	struct event_names names;
	struct listing_request request;
	struct listing_style style;
	const char *output;
	bool json, names_only;
};

static void arguments_free(struct list_arguments *arguments)
{
	VEC_FREE(&arguments->request.patterns);
	machine_names_close(&arguments->names);
}

#define AT(field) .offset = offsetof(struct list_arguments, field)

static const struct option options[] = {
	{'j', "json", NULL, "print JSON", OPTION_FLAG, AT(json)},
	{0, "raw-dump", NULL, "print only the names, on one line", OPTION_FLAG, AT(names_only)},
	{0, "no-desc", NULL, "leave out the descriptions", OPTION_FLAG, AT(style.no_descriptions)},
	{'d', NULL, NULL, "no effect: descriptions are shown by default", OPTION_NO_EFFECT},
	{'v', "long-desc", NULL, "show the long descriptions", OPTION_FLAG,
	 AT(style.long_descriptions)},
	{0, "details", NULL, "show encodings, formulas and thresholds", OPTION_FLAG,
	 AT(style.details)},
	{0, "deprecated", NULL, "include deprecated events", OPTION_FLAG,
	 AT(request.with_deprecated)},
	{0, "unit", "PMU", "list only what belongs to this PMU", OPTION_TEXT, AT(request.unit)},
	{'o', "output", "FILE", "write to this file", OPTION_TEXT, AT(output),
	 .completion = COMPLETE_FILE},
	{0},
};

static struct tacho_error *list_markers(struct invocation *call,
					const struct list_arguments *arguments)
{
	AUTO(output_file_close) struct output_file file = {0};
	enum marker_layout layout = arguments->json            ? MARKERS_AS_JSON
				    : arguments->names_only    ? MARKERS_AS_NAMES
				    : arguments->style.details ? MARKERS_WITH_DETAILS
							       : MARKERS_AS_TEXT;

	TRY(output_file_open(call, arguments->output, &file));
	TRY(print_markers(file.out, call->argv + 1, (size_t)call->argc - 1, layout, call->notes));
	return output_file_commit(&file);
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free) struct list_arguments arguments = {0};
	AUTO(listing_free) struct listing listing = {0};
	AUTO(output_file_close) struct output_file file = {0};

	TRY(parse_options(call, &arguments));
	if (call->argc && text_equal(call->argv[0], "sdt"))
		return list_markers(call, &arguments);
	for (int i = 0; i < call->argc; i++)
		TRY(listing_request_add(&arguments.request, call->argv[i]));
	TRY(machine_names_open(&arguments.names, call->notes));
	TRY(listing_gather(&arguments.names, &arguments.request, &listing));
	if (!listing.items.count)
		note(call->notes, "nothing on this machine matches; %s",
		     arguments.names.machine->core_pmus.count
			     ? "'tacho catalog update' gets the vendors' newest events and metrics"
			     : "it shows no hardware counters");
	TRY(output_file_open(call, arguments.output, &file));
	if (arguments.json)
		TRY(listing_print_json(file.out, &listing));
	else if (arguments.names_only)
		listing_print_names(file.out, &listing);
	else
		listing_print_text(file.out, &listing, &arguments.style);
	return output_file_commit(&file);
}

const struct command cmd_list = {
	.name = "list",
	.summary = "list and search the events and metrics of this machine",
	.usage = "[OPTIONS] [hw|sw|cache|pmu|tracepoint|metric|metricgroup]... [PATTERN...]\n"
		 "[OPTIONS] sdt [FILE|PATTERN]...",
	.description =
		"List events, metrics and metric groups. A pattern is a glob, or a word to "
		"find in names, topics, groups and descriptions. sdt lists the USDT markers of "
		"files that are named by a path, or else of running programs and the PATH.",
	.groups = (const struct option_group[]){{options, 0},
						{catalog_layer_options,
						 offsetof(struct list_arguments, names)},
						{0}},
	.pages = true,
	.run = run,
};
