/* What 'report' does, for the commands that are 'report' with other defaults. */
#pragma once

#include "cli/annotation_options.h"
#include "cli/interactive.h"
#include "cli/metrics/metric_options.h"
#include "cli/recording_options.h"
#include "tui/browser.h"
#include "view/report/report_json.h"
#include "view/report/report_text.h"

/* All zeros is the default. */
struct report_arguments {
	struct recording_arguments recording;
	struct report_request request;
	struct text_style table;
	struct interface_arguments interface;
	struct annotation_options annotation;
	bool json, header, header_only, show_info, stats, hierarchy, dump, tasks, mappings;
};

/* Its offsets count from a struct report_arguments. */
extern const struct option report_options[];

/* Every option group of 'report', for a struct report_arguments that lies at `offset`. */
#define REPORT_OPTION_GROUPS(offset)                                                          \
	{input_options, offset},                                                              \
		{interface_options, (offset) + offsetof(struct report_arguments, interface)}, \
		{report_options, offset}, {filter_options, offset},                           \
		{annotation_option_table,                                                     \
		 (offset) + offsetof(struct report_arguments, annotation)},                   \
		{stack_options, offset}, {symbol_options, offset}, {switch_options, offset},  \
		{shape_options, offset},                                                      \
	{                                                                                     \
		hybrid_options, offset                                                        \
	}

/* Each function may be NULL. All take the context. */
struct report_variant {
	void *context;
	report_sample_hook *on_sample;
	/* Sees the opened recording, and may refuse it or change the arguments. */
	struct tacho_error *(*prepare)(void *context, const struct recording_info *info,
				       struct report_arguments *arguments);
	/* Write what goes before the tables. */
	struct tacho_error *(*print_preface)(void *context, struct report *report, struct out *out);
	struct tacho_error *(*write_json)(void *context, struct report *report,
					  struct json_out *json);
	/* Prints text in place of the usual tables, and explains an empty one itself. */
	struct tacho_error *(*print_tables)(void *context, struct report *report, struct out *out);
	/* Takes the place of browser_run. Without it, print_tables is used on a terminal too. */
	struct tacho_error *(*browse)(void *context, struct report *report, struct tui *tui,
				      struct browser_options *options);
};

/* Makes the report that of --topdown, and gives what prints it. */
const struct report_variant *report_as_topdown(struct report_arguments *arguments);

/* Prints the hottest functions of a recording that was just made, with its metrics. */
MUST_CHECK struct tacho_error *report_sampled_metrics(struct invocation *call, const char *path,
						      bool topdown);

/* Reads the recording and shows it as text, as JSON or in the browser. `variant` may be NULL. */
MUST_CHECK struct tacho_error *run_report(struct invocation *call,
					  struct report_arguments *arguments,
					  const struct report_variant *variant);
