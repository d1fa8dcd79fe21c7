#include "base/text.h"
#include "cli/output_file.h"
#include "cli/stack_profile_options.h"
#include "export/flame_svg.h"
#include "profile/layout.h"
#include "view/diff/diff_view.h"

struct diff_arguments {
	struct stack_profile_arguments stacks;
	struct diff_options diff;
	struct diff_style style;
	const char *sort, *percentage, *flame_graph;
	uint64_t order;
	bool json;
};

struct side {
	struct stack_profile stacks;
	struct diff_counts counts;
	struct notes notes;
	const struct invocation *call;
	const char *path;
};

struct comparison {
	struct diff_arguments arguments;
	struct side sides[DIFF_FILE_LIMIT];
	size_t count;
};

static void comparison_destroy(struct comparison *comparison)
{
	for (size_t i = 0; comparison && i < comparison->count; i++) {
		diff_counts_free(&comparison->sides[i].counts);
		stack_profile_free(&comparison->sides[i].stacks);
	}
	free(comparison);
}
DEFINE_AUTO(struct comparison, comparison_destroy)

static struct tacho_error *set_method(void *field, const char *text)
{
	return diff_method_parse(text, field);
}

#define AT(field) offsetof(struct diff_arguments, field)

static const struct option options[] = {
	{'c', "compute", "delta-abs|delta|ratio|wdiff:A,B",
	 "how to compare (default: delta-abs, the change of share, largest first)", OPTION_CALL,
	 AT(diff), .parse = set_method},
	{'s', "sort", "KEY,...", "group by these keys, as in 'report' (default: dso,symbol)",
	 OPTION_TEXT, AT(sort)},
	{'o', "order", "N",
	 "order the rows by the change in this file; 0 is the baseline's share (default: 1)",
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
	{0, "flame-graph", "FILE", "also write a flame graph in SVG, coloured by the change",
	 OPTION_TEXT, AT(flame_graph), .completion = COMPLETE_FILE},
	{0, "json", NULL, "print JSON", OPTION_FLAG, AT(json)},
	{'q', "quiet", NULL, "print only the rows", OPTION_FLAG, AT(style.quiet)},
	{'f', "force", NULL, "no effect: tacho reads a recording whoever owns it",
	 OPTION_NO_EFFECT},
	{0},
};

static void note_about_side(void *context, const char *text)
{
	const struct side *side = context;

	note(side->call->notes, "%s: %s", side->path, text);
}

static struct tacho_error *count_sample(void *context, struct profile *profile,
					const struct resolved_sample *resolved)
{
	struct diff_counts *counts = context;

	counts->profile = profile;
	return diff_counts_add(counts, resolved);
}

static struct tacho_error *load(const struct diff_arguments *arguments, struct side *side)
{
	struct stack_profile_arguments own = arguments->stacks;
	struct layout layout;

	own.recording.input = side->path;
	side->notes = (struct notes){.emit = note_about_side, .context = side};
	TRY(open_recording(&own.recording, side->call->notes, &side->stacks.stream));
	TRY(layout_parse(
		&(struct layout_options){.sort = arguments->sort, .default_sort = "dso,symbol"},
		side->stacks.stream, &layout));
	side->stacks.stream->options.notes = &side->notes;
	for (size_t i = 0; i < layout.keys.count; i++)
		if (layout.keys.items[i]->of_branch ||
		    text_equal(layout.keys.items[i]->name, "time"))
			return error_new("'diff' cannot match rows by %s",
					 layout.keys.items[i]->name);
	side->counts = (struct diff_counts){

		.keys = layout.keys,
		.relative = arguments->percentage && text_equal(arguments->percentage, "relative")};

	TRY(open_stack_profile(
		&own,
		(struct stack_profile_options){.timeline = {.under_command = true},
					       .on_sample = count_sample,
					       .detail = layout_detail(&layout),
					       .context = &side->counts,
					       .skips_stacks = !arguments->flame_graph},
		&side->notes, &side->stacks));
	stream_state_trust(side->stacks.stream, &side->notes);
	return side->counts.profile ? NULL : error_new("%s has no samples to compare", side->path);
}

static struct tacho_error *write_flame_graph(const struct invocation *call,
					     const struct comparison *comparison,
					     const struct diff_table *table)
{
	AUTO_FREE char *title =
		text_format("%s against %s", comparison->sides[1].path, comparison->sides[0].path);
	AUTO(output_file_close) struct output_file file = {0};
	AUTO(flame_free) struct flame flame = {0};

	TRY_ALLOC(title);
	for (size_t i = 0; i < 2; i++) {
		TRY(refuse_same_file(comparison->sides[i].path, comparison->arguments.flame_graph));
		TRY(flame_add(&flame, &comparison->sides[i].stacks.timeline,
			      table->files.items[i].weighing, i ? FLAME_NEW : FLAME_OLD, false));
	}
	TRY(output_file_open(call, comparison->arguments.flame_graph, &file));
	TRY(flame_svg(file.out, &(struct flame_drawing){.flame = &flame,
							.weighing = table->files.items[1].weighing,
							.title = title,
							.differential = true}));
	return output_file_commit(&file);
}

static struct tacho_error *compare(const struct invocation *call,
				   const struct comparison *comparison,
				   const struct weighing *baseline, struct json_out *json,
				   size_t *tables)
{
	const struct diff_arguments *arguments = &comparison->arguments;
	AUTO(diff_table_free) struct diff_table table = {.options = arguments->diff};

	for (const struct side *side = comparison->sides;
	     side < comparison->sides + comparison->count; side++) {
		const struct weighing *weighing =
			side == comparison->sides
				? baseline
				: weighings_match(&side->stacks.weighings, baseline);

		if (!weighing) {
			note(call->notes, "%s has no samples of %s, which is left out", side->path,
			     baseline->name);
			return NULL;
		}
		TRY(VEC_PUSH(&table.files, (struct diff_file){.path = side->path,
							      .counts = &side->counts,
							      .weighing = weighing}));
	}
	TRY(diff_table_build(&table));
	if (!(*tables)++ && arguments->flame_graph)
		TRY(write_flame_graph(call, comparison, &table));
	if (arguments->flame_graph && text_equal(arguments->flame_graph, "-"))
		return NULL;
	if (!arguments->json)
		return print_diff(call->out, &table, &arguments->style);
	if (*tables == 1) {
		json_out_begin_object(json, NULL);
		json_out_begin_array(json, "events");
	}
	return json_out_diff(json, &table);
}

static struct tacho_error *check_arguments(const struct diff_arguments *arguments, size_t files)
{
	if (files > DIFF_FILE_LIMIT)
		return error_new("'diff' compares at most %d recordings", DIFF_FILE_LIMIT);
	if (arguments->order >= files)
		return error_new("--order: the files are numbered from 0 to %zu", files - 1);
	if (arguments->percentage && !text_equal(arguments->percentage, "relative") &&
	    !text_equal(arguments->percentage, "absolute"))
		return error_new("--percentage: '%s' is neither relative nor absolute",
				 arguments->percentage);
	if (arguments->style.separator && !*arguments->style.separator)
		return error_new("--field-separator: the separator is empty");
	return arguments->flame_graph && files > 2
		       ? error_new("--flame-graph compares two recordings")
		       : NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(comparison_destroy_p) struct comparison *comparison = calloc(1, sizeof(*comparison));
	struct json_out json = {.out = call->out};
	size_t tables = 0;

	TRY_ALLOC(comparison);
	struct diff_arguments *arguments = &comparison->arguments;
	arguments->order = 1;
	TRY(parse_options(call, arguments));
	size_t files = (size_t)MAX(call->argc, 2), unnamed = files - (size_t)call->argc;
	TRY(check_arguments(arguments, files));
	arguments->diff.order = arguments->order;
	call->quiet = arguments->style.quiet;
	while (comparison->count < files) {
		size_t index = comparison->count++;

		comparison->sides[index] =
			(struct side){.call = call,
				      .path = index >= unnamed ? call->argv[index - unnamed]
					      : index          ? "perf.data"
							       : "perf.data.old"};
		TRY(load(arguments, &comparison->sides[index]));
	}
	const struct stack_profile *baseline = &comparison->sides[0].stacks;
	VEC_FOREACH(weighing, &baseline->weighings.list)
		if (arguments->stacks.event ? weighing == baseline->weighing : !weighing->core_type)
			TRY(compare(call, comparison, weighing, &json, &tables));
	if (!tables)
		return error_hint(error_new("the recordings have no event in common"),
				  "'tacho evlist -i FILE' shows each one's");
	if (json.needs_comma) {
		json_out_end_array(&json);
		json_out_end_object(&json);
		out_char(call->out, '\n');
	}
	return NULL;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "compare recordings, and tell changes from noise",
	.usage = "[OPTIONS] [OLD [NEW...]]",
	.description = "Compare recordings with the first, by default perf.data with "
		       "perf.data.old. Each change has an interval, and one that sampling alone "
		       "could explain is marked as noise.",
	.groups = (const struct option_group[]){{options, 0, .overrides = "-c -C --comms"},
						{weighing_options, 0},
						{hybrid_options, 0},
						{filter_options, 0},
						{stack_options, 0},
						{symbol_options, 0},
						{0}},
	.run = run,
};
