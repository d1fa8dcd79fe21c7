#include "analysis/diff/diff_counts.h"
#include "analysis/diff/diff_samples.h"
#include "analysis/diff/diff_wall.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/output_file.h"
#include "cli/stack_profile_options.h"
#include "export/flame_svg.h"
#include "export/page/page.h"
#include "profile/layout.h"
#include "sample/wall_events.h"
#include "table/markdown.h"
#include "view/diff/diff_view.h"
#include "view/diff/diff_words.h"

enum { STATUS_GREW = 3 };

struct diff_arguments {
	struct stack_profile_arguments stacks;
	struct diff_options diff;
	struct diff_style style;
	const char *sort, *percentage, *flame_graph, *page, *judge, *fail_above;
	uint64_t order;
	bool json, children;
};

struct compared_run {
	struct stack_profile stacks;
	struct diff_samples samples;
	struct notes notes;
	const struct invocation *call;
	const char *path;
	bool is_repeat; /* of a version, so it lacks the names that the first run lacks */
};

struct comparison {
	struct diff_arguments arguments;
	struct compared_run runs[DIFF_FILE_LIMIT];
	size_t count;
	struct diff_table blank; /* with the options and the sides */
	const struct invocation *call;
	struct json_out json;
	struct diff_gate gate;
	size_t tables;
	struct why whys[DIFF_FILE_LIMIT];
	bool is_of_wall_time;
	struct short_names names; /* of all runs, so that a function reads the same in each */
};

static void comparison_destroy(struct comparison *comparison)
{
	for (size_t i = 0; comparison && i < comparison->count; i++) {
		diff_samples_free(&comparison->runs[i].samples);
		stack_profile_free(&comparison->runs[i].stacks);
		why_free(&comparison->whys[i]);
	}
	if (comparison) {
		out_free(&comparison->gate.grown);
		short_names_free(&comparison->names);
	}
	free(comparison);
}
DEFINE_AUTO(struct comparison, comparison_destroy)

static struct tacho_error *set_method(void *field, const char *text)
{
	((struct diff_options *)field)->has_perf_order = true;
	return diff_method_parse(text, field);
}

#define AT(field) offsetof(struct diff_arguments, field)

static const struct option options[] = {
	{'v', "verbose", NULL, "say where missing symbols were looked for", OPTION_FLAG,
	 offsetof(struct recording_arguments, stream.is_verbose)},
	{'c', "compute", "delta-abs|delta|ratio|wdiff:A,B",
	 "perf's figure, which then orders the rows (default: delta-abs, the change of share)",
	 OPTION_CALL, AT(diff), .parse = set_method},
	{'s', "sort", "KEY,...", "group by these keys, as in 'report' (default: dso,symbol)",
	 OPTION_TEXT, AT(sort)},
	{'o', "order", "N",
	 "order the rows by the change in this file; 0 is the baseline's share (default: by what "
	 "matters, with noise last)",
	 OPTION_U64, AT(order)},
	{'b', "baseline-only", NULL, "show only what the baseline has", OPTION_FLAG,
	 AT(diff.baseline_only)},
	{'p', "period", NULL, "show the summed periods too", OPTION_FLAG, AT(style.periods)},
	{'t', "field-separator", "TEXT", "put this between the columns", OPTION_TEXT,
	 AT(style.separator)},
	{'C', "comms", "NAMES", "only these commands", OPTION_TEXT,
	 AT(stacks.recording.stream.filter.comms)},
	{0, "percentage", "relative|absolute",
	 "with a filter, whether shares are of what it shows or of everything", OPTION_TEXT,
	 AT(percentage)},
	{0, "children", NULL, "count what a function calls as its own", OPTION_FLAG, AT(children)},
	{0, "judge", "cost|share",
	 "what verdicts rest on (default: cost, where the recordings are comparable)", OPTION_TEXT,
	 AT(judge)},
	{0, "fail-above", "PERCENT",
	 "exit with 3 if the total, or a row with 2% of it, grew by more than this and beyond "
	 "noise",
	 OPTION_TEXT, AT(fail_above)},
	{0, "markdown", NULL, "print Markdown, without the noise", OPTION_FLAG, AT(style.markdown)},
	{0, "flame-graph", "FILE", "also write a flame graph in SVG, coloured by the change",
	 OPTION_TEXT, AT(flame_graph), .completion = COMPLETE_FILE},
	{0, "html", "FILE", "also write a page with the two side by side", OPTION_TEXT, AT(page),
	 .completion = COMPLETE_FILE},
	{0, "json", NULL, "print JSON", OPTION_FLAG, AT(json)},
	{'q', "quiet", NULL, "print only the rows", OPTION_FLAG, AT(style.quiet)},
	{'f', "force", NULL, "no effect: tacho reads a recording whoever owns it",
	 OPTION_NO_EFFECT},
	{0},
};

static void note_about_run(void *context, const char *text)
{
	const struct compared_run *run = context;

	note(run->call->notes, "%s: %s", run->path, text);
}

static struct tacho_error *count_sample(void *context, struct profile *profile,
					const struct resolved_sample *resolved)
{
	struct diff_samples *samples = context;

	samples->profile = profile;
	return diff_samples_add(samples, resolved);
}

static struct tacho_error *load(const struct diff_arguments *arguments, struct compared_run *run)
{
	struct layout layout;

	run->notes = (struct notes){.emit = note_about_run, .context = run};
	TRY(layout_parse(
		&(struct layout_options){.sort = arguments->sort, .default_sort = "dso,symbol"},
		run->stacks.stream, &layout));
	run->stacks.stream->options.notes = &run->notes;
	for (size_t i = 0; i < layout.keys.count; i++)
		if (layout.keys.items[i]->of_branch ||
		    text_equal(layout.keys.items[i]->name, "time"))
			return error_new("'diff' cannot match rows by %s",
					 layout.keys.items[i]->name);
	run->samples = (struct diff_samples){
		.children = arguments->children,
		.keys = layout.keys,
		.relative = arguments->percentage && text_equal(arguments->percentage, "relative")};

	TRY(open_stack_profile(
		&arguments->stacks,
		(struct stack_profile_options){
			.timeline = {.keeps_times = arguments->page && !run->is_repeat,
				     .under_command = true},
			.on_sample = count_sample,
			.detail = layout_detail(&layout),
			.context = &run->samples,
			.skips_stacks = !arguments->flame_graph && !arguments->page &&
					!arguments->children},
		&run->notes, &run->stacks));
	if (run->is_repeat)
		trust_state_losses(&run->stacks.stream->trust, &run->notes);
	else
		stream_state_trust(run->stacks.stream, &run->notes);
	return NULL;
}

static struct tacho_error *write_flame_graph(const struct comparison *comparison,
					     const struct sampled_run *runs)
{
	AUTO_FREE char *title = text_format("%s against %s", runs[1].path, runs[0].path);
	AUTO(output_file_close) struct output_file file = {0};
	AUTO(flame_free) struct flame flame = {0};

	TRY_ALLOC(title);
	for (size_t i = 0; i < 2; i++) {
		TRY(refuse_same_file(runs[i].path, comparison->arguments.flame_graph));
		timeline_shorten_names(&comparison->runs[i].stacks.timeline);
	}
	TRY(flame_build(&flame, &comparison->runs[1].stacks.timeline, runs[1].weighing, false,
			FLAME_SVG_LEAST_SHARE));
	TRY(flame_add_old(&flame, &comparison->runs[0].stacks.timeline, runs[0].weighing, false));
	TRY(output_file_open(comparison->call, comparison->arguments.flame_graph, &file));
	TRY(flame_svg(file.out, &(struct flame_drawing){.flame = &flame,
							.weighing = runs[1].weighing,
							.title = title,
							.differential = true}));
	return output_file_commit(&file);
}

static struct tacho_error *write_page(const struct comparison *comparison,
				      const struct diff_table *table,
				      const struct sampled_run *runs)
{
	AUTO(output_file_close) struct output_file file = {0};
	size_t newer = table->side_ends[0];
	const struct page_recording sides[] = {
		{.stacks = &comparison->runs[0].stacks, .weighing = runs[0].weighing},
		{.stacks = &comparison->runs[newer].stacks, .weighing = runs[newer].weighing}};

	for (size_t i = 0; i < comparison->count; i++)
		TRY(refuse_same_file(runs[i].path, comparison->arguments.page));
	TRY(output_file_open(comparison->call, comparison->arguments.page, &file));
	TRY(export_diff_html(file.out, table, sides));
	return output_file_commit(&file);
}

static bool prints_tables(const struct diff_arguments *arguments)
{
	return (!arguments->flame_graph || !text_equal(arguments->flame_graph, "-")) &&
	       (!arguments->page || !text_equal(arguments->page, "-"));
}

static struct tacho_error *show(struct comparison *comparison, const struct diff_table *table)
{
	const struct diff_arguments *arguments = &comparison->arguments;

	diff_gate_add(&comparison->gate, table);
	comparison->tables++;
	if (!prints_tables(arguments))
		return NULL;
	if (!arguments->json)
		return print_diff(comparison->call->out, table, &arguments->style);
	if (comparison->tables == 1) {
		json_out_begin_object(&comparison->json, NULL);
		json_out_begin_array(&comparison->json, "events");
	}
	return json_out_diff(&comparison->json, table);
}

static struct tacho_error *compare_event(struct comparison *comparison,
					 const struct weighing *baseline, size_t *compared)
{
	AUTO(diff_table_free) struct diff_table table = comparison->blank;
	struct sampled_run runs[DIFF_FILE_LIMIT] = {0};

	for (size_t i = 0; i < comparison->count; i++) {
		const struct compared_run *run = &comparison->runs[i];

		runs[i] = (struct sampled_run){
			.path = run->path,
			.samples = &run->samples,
			.weighing =
				i ? weighings_match(&run->stacks.weighings, baseline) : baseline};
		if (!runs[i].weighing) {
			note(comparison->call->notes, "%s has no samples of %s, which is left out",
			     run->path, baseline->name);
			return NULL;
		}
	}
	TRY(diff_table_of_samples(&table, runs));
	if (!*compared && comparison->arguments.page)
		TRY(write_page(comparison, &table, runs));
	if (!(*compared)++ && comparison->arguments.flame_graph)
		TRY(write_flame_graph(comparison, runs));
	return show(comparison, &table);
}

static struct tacho_error *compare_samples(struct comparison *comparison)
{
	const struct stack_profile *baseline = &comparison->runs[0].stacks;
	size_t compared = 0;

	for (struct compared_run *run = comparison->runs;
	     run < comparison->runs + comparison->count; run++) {
		TRY(load(&comparison->arguments, run));
		if (!run->samples.profile)
			return comparison->is_of_wall_time
				       ? NULL
				       : error_new("%s has no samples to compare", run->path);
	}
	VEC_FOREACH(weighing, &baseline->weighings.list)
		if (comparison->arguments.stacks.event
			    ? weighing == baseline->weighing
			    : !weighing->core_type && !(comparison->is_of_wall_time &&
							is_wall_event_name(weighing->name)))
			TRY(compare_event(comparison, weighing, &compared));
	return compared || comparison->is_of_wall_time
		       ? NULL
		       : error_hint(error_new("the recordings have no event in common"),
				    "'tacho evlist -i FILE' shows each one's");
}

static struct tacho_error *compare_wall_time(struct comparison *comparison)
{
	AUTO(diff_table_free) struct diff_table table = comparison->blank;
	struct recording_arguments own = comparison->arguments.stacks.recording;
	bool has_wakers = true;

	comparison->is_of_wall_time = !comparison->arguments.stacks.event;
	for (size_t i = 0; i < comparison->count; i++) {
		const struct stream *stream = comparison->runs[i].stacks.stream;

		/* It is read again, which a pipe cannot be. */
		comparison->is_of_wall_time &= recording_is_of_wall_time(stream->info) &&
					       !reader_progress(stream->reader)->is_pipe;
	}
	if (!comparison->is_of_wall_time)
		return NULL;
	for (size_t i = 0; i < comparison->count; i++) {
		AUTO(stream_close_p) struct stream *stream = NULL;

		own.input = comparison->runs[i].path;
		TRY(open_recording(&own, NULL, &stream));
		TRY(why_explain(stream, &(struct why_options){0}, &comparison->whys[i]));
		has_wakers &= comparison->whys[i].has_wakers;
	}
	TRY(has_wakers ? diff_table_of_paths(&table, comparison->whys)
		       : diff_table_of_states(&table, comparison->whys));
	return show(comparison, &table);
}

static struct tacho_error *compare_counts(struct comparison *comparison)
{
	AUTO(diff_table_free) struct diff_table table = comparison->blank;
	const char *paths[DIFF_FILE_LIMIT];

	if (comparison->arguments.flame_graph || comparison->arguments.page)
		return error_new("--%s needs samples, and these recordings have counts",
				 comparison->arguments.page ? "html" : "flame-graph");
	for (size_t i = 0; i < comparison->count; i++)
		paths[i] = comparison->runs[i].path;
	TRY(diff_table_of_counts(&table, paths, comparison->arguments.stacks.event,
				 comparison->call->notes));
	return show(comparison, &table);
}

static bool has_counts(const struct compared_run *run)
{
	return run->stacks.stream->info->features[FEATURE_STAT].present;
}

static struct tacho_error *open_runs(struct comparison *comparison)
{
	const struct compared_run *first = comparison->runs;

	for (struct compared_run *run = comparison->runs; run < first + comparison->count; run++) {
		struct recording_arguments own = comparison->arguments.stacks.recording;

		own.input = run->path;
		own.for_people =
			!comparison->arguments.json && !comparison->arguments.style.separator;
		own.stream.shared_names = &comparison->names;
		run->call = comparison->call;
		TRY(open_recording(&own, run->call->notes, &run->stacks.stream));
		if (has_counts(run) != has_counts(first))
			return error_hint(
				error_new("%s has counts, and %s has samples",
					  has_counts(run) ? run->path : first->path,
					  has_counts(run) ? first->path : run->path),
				"make all with 'tacho record', or all with 'tacho stat record'");
	}
	return NULL;
}

/* Without "vs", each file is a side. */
static struct tacho_error *take_paths(struct comparison *comparison, int count, char **words)
{
	static const char *const usual[] = {"perf.data.old", "perf.data"};
	struct diff_table *blank = &comparison->blank;
	size_t old_runs = 0;

	for (int i = 0; i < 2 && i < 2 - count; i++)
		comparison->runs[comparison->count++].path = usual[i];
	for (int i = 0; i < count; i++) {
		if (!text_equal(words[i], "vs")) {
			if (comparison->count == DIFF_FILE_LIMIT)
				return error_new("'diff' compares at most %d recordings",
						 DIFF_FILE_LIMIT);
			comparison->runs[comparison->count++].path = words[i];
		} else if (old_runs || !i || i == count - 1) {
			return error_hint(error_new("'vs' stands once, between recordings"),
					  "as in 'tacho diff old1 old2 vs new1 new2'; a file of "
					  "that name is ./vs");
		} else {
			old_runs = comparison->count;
		}
	}
	for (size_t end = 1; end <= comparison->count; end++)
		if (!old_runs || end == old_runs || end == comparison->count)
			blank->side_ends[blank->side_count++] = end;
		else
			comparison->runs[end].is_repeat = true;
	return NULL;
}

static struct tacho_error *check_arguments(const struct diff_arguments *arguments,
					   const struct comparison *comparison)
{
	size_t sides = comparison->blank.side_count;

	if (arguments->order >= sides)
		return error_new("--order: the files are numbered from 0 to %zu", sides - 1);
	if (arguments->percentage && !text_equal(arguments->percentage, "relative") &&
	    !text_equal(arguments->percentage, "absolute"))
		return error_new("--percentage: '%s' is neither relative nor absolute",
				 arguments->percentage);
	if (arguments->judge && !text_equal(arguments->judge, "cost") &&
	    !text_equal(arguments->judge, "share"))
		return error_new("--judge: '%s' is neither cost nor share", arguments->judge);
	if (arguments->style.separator && !*arguments->style.separator)
		return error_new("--field-separator: the separator is empty");
	if (arguments->style.markdown && (arguments->json || arguments->style.separator))
		return error_new("--markdown goes with neither --json nor --field-separator");
	if (arguments->page && sides > 2)
		return error_hint(error_new("--html compares two versions"),
				  "put 'vs' between the runs of each");
	return arguments->flame_graph && comparison->count > 2
		       ? error_new("--flame-graph compares two recordings")
		       : NULL;
}

static struct tacho_error *parse_limit(const char *text, double *percent)
{
	char *end;

	*percent = scan_double(text, &end);
	return end != text && isfinite(*percent) && *percent >= 0 && (!*end || text_equal(end, "%"))
		       ? NULL
		       : error_new("--fail-above: '%s' is not a percentage, such as 5", text);
}

static struct tacho_error *take_arguments(struct invocation *call, struct comparison *comparison)
{
	struct diff_arguments *arguments = &comparison->arguments;

	arguments->order = UINT64_MAX;
	TRY(parse_options(call, arguments));
	arguments->diff.has_perf_order |= arguments->order != UINT64_MAX;
	arguments->order = arguments->order == UINT64_MAX ? 1 : arguments->order;
	TRY(take_paths(comparison, call->argc, call->argv));
	TRY(check_arguments(arguments, comparison));
	arguments->diff.order = arguments->order;
	if (arguments->judge)
		arguments->diff.basis =
			text_equal(arguments->judge, "cost") ? BASIS_COST : BASIS_SHARE;
	comparison->blank.options = arguments->diff;
	call->quiet = arguments->style.quiet;
	return arguments->fail_above ? parse_limit(arguments->fail_above, &comparison->gate.percent)
				     : NULL;
}

static struct tacho_error *conclude(struct invocation *call, struct comparison *comparison)
{
	const struct diff_arguments *arguments = &comparison->arguments;
	const char *line = diff_gate_finish(&comparison->gate);
	bool is_json = arguments->json && prints_tables(arguments);
	struct out *out = is_json || arguments->style.separator || !prints_tables(arguments)
				  ? call->err
				  : call->out;

	TRY(out_flush(&comparison->gate.grown));
	if (is_json) {
		json_out_end_array(&comparison->json);
		if (arguments->fail_above)
			json_out_bool(&comparison->json, "failed", comparison->gate.failures);
		json_out_end_object(&comparison->json);
		out_char(call->out, '\n');
	}
	if (!arguments->fail_above)
		return NULL;
	if (arguments->style.markdown)
		out_markdown_text(out, line);
	else
		out_terminal_text(out, line, 0);
	out_text(out, comparison->gate.failures ? ": FAIL\n" : ": ok\n");
	TRY(out_flush(call->out));
	call->exit_status = comparison->gate.failures ? STATUS_GREW : 0;
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(comparison_destroy_p) struct comparison *comparison = calloc(1, sizeof(*comparison));

	TRY_ALLOC(comparison);
	comparison->call = call;
	comparison->json.out = call->out;
	comparison->gate.grown = OUT_MEMORY;
	comparison->names.spans_builds = true;
	TRY(take_arguments(call, comparison));
	TRY(open_runs(comparison));
	TRY(compare_wall_time(comparison));
	TRY(has_counts(comparison->runs) ? compare_counts(comparison)
					 : compare_samples(comparison));
	return conclude(call, comparison);
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "compare recordings, and tell changes from noise",
	.usage = "[OPTIONS] [OLD [NEW...] | OLD... vs NEW...]",
	.description = "Compare recordings of samples, wall time or counts with the first, by "
		       "default perf.data with perf.data.old. Each change has an interval, and one "
		       "that chance could explain is marked as noise. With 'vs' between several "
		       "runs of each version, that covers what varies from run to run.",
	.groups = (const struct option_group[]){{options, 0, .overrides = "-c -C --comms"},
						{weighing_options, 0},
						{hybrid_options, 0},
						{filter_options, 0},
						{stack_options, 0},
						{symbol_options, 0},
						{0}},
	.pages = true,
	.run = run,
};
