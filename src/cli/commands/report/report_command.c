#include "cli/commands/report/report_command.h"

#include "base/escape.h"
#include "base/text.h"
#include "tui/outline.h"
#include "view/metrics/topdown_text.h"
#include "view/recording/record_dump.h"
#include "view/recording/recording_text.h"
#include "view/recording/task_tree.h"
#include "view/report/hierarchy.h"

enum { KEPT_IN_A_PIPE = 160 };

/* As in perf, a column that a filter has narrowed to one value becomes a comment. */
static void hide_fixed_column(struct out *out, struct report *report, const char *key_name,
			      const string_vec *values, bool quiet)
{
	const struct sort_key *key = sort_key_named(key_name);
	size_t keys_shown = 0;

	for (size_t i = 0; i < report->layout.field_count; i++)
		keys_shown += !!report->layout.fields[i].key;
	if (values->count != 1 || key_list_find(&report->layout.keys, key) < 0 || keys_shown < 2)
		return;
	layout_hide_key(&report->layout, key);
	if (quiet)
		return;
	out_printf(out, "# %s: ", key_name);
	out_terminal_text(out, values->items[0], 0);
	out_char(out, '\n');
}

static struct tacho_error *show_text(struct out *out, const struct report_arguments *arguments,
				     const struct report_variant *variant, struct report *report)
{
	const struct filter *filter = &report->stream->filter;
	bool quiet = arguments->table.hides_header;

	if (!quiet && !arguments->header)
		out_text(out, "# To display the perf.data header info, please use "
			      "--header/--header-only options.\n#\n");
	if (!arguments->request.layout.fields && !arguments->hierarchy) {
		hide_fixed_column(out, report, "comm", &filter->comms, quiet);
		hide_fixed_column(out, report, "dso", &filter->dsos, quiet);
	}
	if (variant->print_preface)
		TRY(variant->print_preface(variant->context, report, out));
	if (variant->print_tables)
		return variant->print_tables(variant->context, report, out);
	return print_report(out, report, &arguments->table, arguments->hierarchy);
}

static struct tacho_error *show_json(struct out *out, const struct report_variant *variant,
				     struct report *report)
{
	struct json_out json = {.out = out};

	json_out_begin_object(&json, NULL);
	if (variant->write_json)
		TRY(variant->write_json(variant->context, report, &json));
	TRY(json_out_report(&json, report));
	json_out_end_object(&json);
	out_char(out, '\n');
	return NULL;
}

static bool describes_file(const struct report_arguments *arguments)
{
	return arguments->header || arguments->header_only || arguments->stats || arguments->dump ||
	       arguments->tasks || arguments->mappings;
}

static struct tacho_error *check_arguments(const struct report_arguments *arguments)
{
	if (arguments->request.percentage &&
	    !text_equal(arguments->request.percentage, "relative") &&
	    !text_equal(arguments->request.percentage, "absolute"))
		return error_new("--percentage: '%s' is neither relative nor absolute",
				 arguments->request.percentage);
	if (arguments->table.separator && !*arguments->table.separator)
		return error_new("--field-separator: the separator is empty");
	if (arguments->request.percent_limit < 0 || arguments->request.percent_limit > 100)
		return error_new("--percent-limit: a share is from 0 to 100");
	if (arguments->json && describes_file(arguments))
		return error_hint(
			error_new("--header, --stats, --tasks, --mmaps and -D have no JSON form"),
			"leave out --json");
	if (arguments->hierarchy && (arguments->json || arguments->table.separator))
		return error_hint(error_new("--hierarchy is a form for people"),
				  "leave it out: with --json and -t, each row has all its keys");
	return NULL;
}

static void explain_lack_of_samples(const struct report *report, const struct notes *notes)
{
	const struct stream *stream = report->stream;

	if (report->profile->buckets.totals.count)
		return;
	if (stream->info->features[FEATURE_STAT].present)
		note(notes,
		     "the recording has counts and no samples; 'tacho stat report' shows them");
	else if (stream->trust.samples && report->profile->counts_branches &&
		 report->profile->weighs_by_latency)
		note(notes, "the branch records have no cycles; Intel's have them from Skylake on, "
			    "and Arm's with BRBE");
	else if (stream->trust.samples || stream->filter.times.count || stream->filter.cpus.count)
		note(notes, "no samples pass the filters");
	else
		note(notes, "the recording has no samples; record for longer, or at a higher rate "
			    "(-F, -c)");
}

static bool needs_text(const struct report_arguments *arguments,
		       const struct report_variant *variant)
{
	return arguments->json || describes_file(arguments) || arguments->table.separator ||
	       (variant->print_tables && !variant->browse);
}

static struct tacho_error *browse_hierarchy(struct tui *tui, const struct report *report)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC VEC(struct outline) pages = {0};

	VEC_FOREACH(view, &report->views.views) {
		struct outline page = {.title = view->name};

		if (!view_totals(view, report->profile).samples)
			continue;
		TRY(hierarchy_table(report, view, &arena, &page.table));
		TRY(VEC_PUSH(&pages, page));
	}
	return outline_run(tui, pages.items, pages.count);
}

static struct tacho_error *browse(struct tui *tui, const struct report_arguments *arguments,
				  const struct report_variant *variant, struct report *report)
{
	AUTO_OUT struct out preamble = OUT_MEMORY, information = OUT_MEMORY;

	if (!variant->browse && !report->profile->buckets.totals.count) {
		explain_lack_of_samples(report, tui_notes(tui));
		stream_state_trust(report->stream, tui_notes(tui));
		return NULL;
	}
	stream_state_trust(report->stream, tui_notes(tui));
	if (arguments->hierarchy && !variant->browse)
		return browse_hierarchy(tui, report);
	if (variant->print_preface)
		TRY(variant->print_preface(variant->context, report, &preamble));
	print_recording_header(&information, report->stream->reader, arguments->show_info);
	TRY(error_first(out_flush(&preamble), out_flush(&information)));

	struct browser_options options = {
		.sheet = {.profile = report->profile,
			  .layout = report->layout,
			  .merge = report->merge,
			  .grouping = report->grouping,
			  .relative = report->histogram.relative,
			  .hides_unnamed = report->histogram.hides_unnamed,
			  .by_self = arguments->request.children == CHOICE_DEFAULT,
			  .percent_limit = report->percent_limit},
		.annotation = arguments->annotation,
		.preamble = preamble.length ? out_string(&preamble) : NULL,
		.information = out_string(&information)};
	return variant->browse ? variant->browse(variant->context, report, tui, &options)
			       : browser_run(tui, &options);
}

static struct tacho_error *print_tree(UNUSED void *context, struct report *report, struct out *out)
{
	return print_topdown(out, report);
}

const struct report_variant *report_as_topdown(struct report_arguments *arguments)
{
	static const struct report_variant variant = {.print_tables = print_tree};

	arguments->request.layout = (struct layout_options){.sort = "dso,symbol"};
	arguments->request.children = arguments->request.branch_stack = CHOICE_NO;
	arguments->request.call_graph = "none";
	arguments->request.annotates = arguments->table.hides_header = true;
	return &variant;
}

static struct tacho_error *print_hottest(UNUSED void *context, struct report *report,
					 struct out *out)
{
	return print_report(out, report, &(struct text_style){0}, false);
}

struct tacho_error *report_sampled_metrics(struct invocation *call, const char *path, bool topdown)
{
	struct report_arguments arguments = {.recording.input = path,
					     .request = {.layout.sort = "dso,symbol",
							 .children = CHOICE_NO,
							 .branch_stack = CHOICE_NO,
							 .call_graph = "none",
							 .percent_limit = topdown ? 0 : 1},
					     .table.hides_header = true};
	struct report_variant hottest = {.print_tables = print_hottest};

	return run_report(call, &arguments, topdown ? report_as_topdown(&arguments) : &hottest);
}

struct tacho_error *run_report(struct invocation *call, struct report_arguments *arguments,
			       const struct report_variant *variant)
{
	AUTO(tui_destroy_p) struct tui *tui = NULL;
	AUTO_REPORT struct report report = {0};

	variant = variant ? variant : &(struct report_variant){0};
	TRY(check_arguments(arguments));
	if (!needs_text(arguments, variant))
		TRY(interface_open(call, &arguments->interface, &tui));
	if (!tui)
		TRY(interface_use_text(call, &arguments->interface));
	arguments->recording.for_people = !arguments->json && !arguments->table.separator;
	/* What reads a pipe or a file expects perf's names. */
	if (!isatty(STDOUT_FILENO) && arguments->recording.whole_names == CHOICE_DEFAULT)
		arguments->recording.stream.kept_name_length = KEPT_IN_A_PIPE;
	arguments->recording.stream.file_order = arguments->dump || arguments->stats;
	TRY(interface_open_recording(call, tui, &arguments->recording, &report.stream));
	const struct recording_info *info = report.stream->info;
	if (arguments->header || arguments->header_only)
		print_recording_header(call->out, report.stream->reader, arguments->show_info);
	if (arguments->header_only)
		return NULL;
	if (arguments->stats || arguments->dump)
		return print_records(call->out, report.stream->reader, arguments->dump);
	if (arguments->tasks || arguments->mappings)
		return print_task_tree(call->out, report.stream, arguments->mappings);
	if (variant->prepare)
		TRY(variant->prepare(variant->context, info, arguments));
	arguments->request.merge = recording_hybrid_merge(&arguments->recording);
	arguments->request.zooms = tui;
	arguments->request.annotates |= !!tui;
	TRY(report_plan(&report, &arguments->request));
	TRY(report_load(&report, variant->on_sample, variant->context));
	if (tui)
		return browse(tui, arguments, variant, &report);
	TRY(arguments->json ? show_json(call->out, variant, &report)
			    : show_text(call->out, arguments, variant, &report));
	TRY(out_flush(call->out));
	if (!variant->print_tables || !report.stream->trust.samples)
		explain_lack_of_samples(&report, call->notes);
	stream_state_trust(report.stream, call->notes);
	return NULL;
}
