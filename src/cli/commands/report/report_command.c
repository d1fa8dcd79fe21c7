#include "cli/commands/report/report_command.h"

#include "base/escape.h"
#include "base/text.h"
#include "profile/memory_keys.h"
#include "view/recording/recording_text.h"

#define USUAL_GRAPH_THRESHOLD 0.5

static bool every_event(const struct recording_info *info,
			bool (*test)(const struct event_attr *attr))
{
	bool found = false;

	VEC_FOREACH(event, &info->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		if (!test(attr))
			return false;
		found = true;
	}
	return found;
}

static bool has_trace(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
}

static bool has_branches(const struct event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static const char *default_sort(const struct report_arguments *arguments,
				const struct recording_info *info)
{
	if (arguments->layout.default_sort)
		return arguments->layout.default_sort;
	if (arguments->mem_mode)
		return memory_default_sort(info);
	if (choice_or(arguments->branch_stack, every_event(info, has_branches)))
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	return every_event(info, has_trace) ? "trace" : "comm,dso,symbol";
}

static bool counts_branches(const struct layout *layout)
{
	for (size_t i = 0; i < layout->keys.count; i++)
		if (layout->keys.items[i]->of_branch)
			return true;
	return false;
}

static struct tacho_error *plan_table(const struct report_arguments *arguments,
				      const struct recording_info *info, struct report *report)
{
	struct layout_options layout = arguments->layout;
	bool has_stacks = recording_has_stacks(info);

	layout.default_sort = default_sort(arguments, info);
	layout.children = has_stacks && choice_or(arguments->children, !arguments->mem_mode);
	TRY(layout_parse(&layout, info, &report->layout));
	if (counts_branches(&report->layout)) {
		has_stacks = layout.children = false;
		TRY(layout_parse(&layout, info, &report->layout));
	}
	report->percent_limit = arguments->percent_limit;
	report->graph = (struct graph_style){
		.shape = GRAPH_TREE,
		.direction = layout.children || arguments->inverted ? FROM_ROOT : CALLERS,
		.threshold = arguments->percent_limit > 0 ? arguments->percent_limit
							  : USUAL_GRAPH_THRESHOLD};
	if (arguments->call_graph)
		TRY(graph_style_parse(arguments->call_graph, &report->graph));
	if (!has_stacks)
		report->graph.shape = GRAPH_NONE;
	report->merge = recording_hybrid_merge(&arguments->recording);
	report->grouping = arguments->group == CHOICE_DEFAULT ? GROUPS_AS_RECORDED
			   : arguments->group == CHOICE_YES   ? GROUP_ALL
							      : GROUP_NONE;
	report->histogram = (struct histogram_options){
		.keys = report->layout.keys,
		.children = layout.children,
		.keeps_stacks = report->graph.shape != GRAPH_NONE,
		.relative = arguments->percentage && text_equal(arguments->percentage, "relative"),
		.hides_unnamed = arguments->hide_unresolved};
	return NULL;
}

static struct tacho_error *parse_quantum(const char *text, uint64_t *ns)
{
	static const struct {
		const char *unit;
		uint64_t ns;
	} units[] = {{"s", NS_PER_SECOND}, {"ms", NS_PER_MS}, {"us", NS_PER_US}, {"ns", 1}};
	char *unit;
	double number = scan_double(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double scaled = number * (double)units[i].ns;

		if (text_equal(unit, units[i].unit) && scaled >= 1 && scaled < 1e18) {
			*ns = (uint64_t)scaled;
			return NULL;
		}
	}
	return error_new("--time-quantum: '%s' is not a time such as 10ms", text);
}

static struct tacho_error *start_profile(struct invocation *call, struct tui *tui,
					 struct report_arguments *arguments,
					 const struct report_variant *variant,
					 struct report *report)
{
	struct resolver_options *resolver = &arguments->recording.resolver;
	struct profile_options profile = {.keys = report->layout.keys,
					  .full_source_paths = arguments->full_source_path,
					  .weighs_by_latency = arguments->mem_mode ||
							       variant->weighs_by_latency};

	if (arguments->time_quantum)
		TRY(parse_quantum(arguments->time_quantum, &profile.time_quantum));
	resolver->detail = report->graph.key ? DETAIL_ADDRESS : layout_detail(&report->layout);
	resolver->stacks = report->histogram.children || report->histogram.keeps_stacks;
	if (tui)
		TRY(sheet_add_keys(&profile.keys));
	if (tui || variant->annotates) {
		resolver->detail = DETAIL_ADDRESS;
		report->histogram.keeps_stacks = true;
	}
	TRY(start_recording_replay(&arguments->recording, interface_notes(call, tui),
				   &report->replay));
	return profile_create(report->replay.resolver, &profile, &report->profile);
}

/* As in perf, a column that a filter has narrowed to one value becomes a comment. */
static void hide_fixed_column(struct out *out, struct report *report, const char *key_name,
			      const string_vec *values, bool quiet)
{
	const struct sort_key *key = sort_key_named(key_name);
	size_t keys_shown = 0;

	for (size_t i = 0; i < report->layout.field_count; i++)
		keys_shown += report->layout.fields[i].kind == COLUMN_KEY;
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
	const struct filter *filter = &report->replay.resolver->filter;
	bool quiet = arguments->table.quiet;

	if (!quiet && !arguments->header)
		out_text(out, "# To display the perf.data header info, please use "
			      "--header/--header-only options.\n#\n");
	if (!arguments->layout.fields) {
		hide_fixed_column(out, report, "comm", &filter->comms, quiet);
		hide_fixed_column(out, report, "dso", &filter->dsos, quiet);
	}
	if (variant->print_preface)
		TRY(variant->print_preface(variant->hooks.context, report, out));
	if (variant->print_tables)
		return variant->print_tables(variant->hooks.context, report, out);
	return print_report(out, report, &arguments->table);
}

static struct tacho_error *show_json(struct out *out, const struct report_variant *variant,
				     struct report *report)
{
	struct json_out json = {.out = out};

	json_out_begin_object(&json, NULL);
	if (variant->write_json)
		TRY(variant->write_json(variant->hooks.context, report, &json));
	TRY(json_out_report(&json, report));
	json_out_end_object(&json);
	out_char(out, '\n');
	return NULL;
}

struct load_watch {
	const struct report_hooks *hooks;
	struct tui *tui;
};

static struct tacho_error *pass_sample_on(void *context, struct report *report,
					  const struct resolved_sample *resolved, bool *keep)
{
	const struct report_hooks *hooks = ((struct load_watch *)context)->hooks;

	return hooks->on_sample(hooks->context, report, resolved, keep);
}

static struct tacho_error *show_progress(void *context, double done)
{
	const struct load_watch *watch = context;

	tui_progress(watch->tui, done);
	return watch->hooks->on_progress ? watch->hooks->on_progress(watch->hooks->context, done)
					 : NULL;
}

static struct tacho_error *check_arguments(const struct report_arguments *arguments)
{
	if (arguments->percentage && !text_equal(arguments->percentage, "relative") &&
	    !text_equal(arguments->percentage, "absolute"))
		return error_new("--percentage: '%s' is neither relative nor absolute",
				 arguments->percentage);
	if (arguments->table.separator && !*arguments->table.separator)
		return error_new("--field-separator: the separator is empty");
	if (arguments->percent_limit < 0 || arguments->percent_limit > 100)
		return error_new("--percent-limit: a share is from 0 to 100");
	if (arguments->json && (arguments->header || arguments->header_only || arguments->stats))
		return error_hint(error_new("--header and --stats have no JSON form"),
				  "leave out --json");
	return NULL;
}

static void explain_lack_of_samples(const struct report *report, const struct notes *notes)
{
	const struct resolver *resolver = report->replay.resolver;

	if (report->profile->buckets.totals.count)
		return;
	if (resolver->info->features[FEATURE_STAT].present)
		note(notes,
		     "the recording has counts and no samples; 'tacho stat report' shows them");
	else if (resolver->trust.samples || resolver->filter.times.count ||
		 resolver->filter.cpus.count)
		note(notes, "no samples pass the filters");
	else
		note(notes, "the recording has no samples; record for longer, or at a higher rate "
			    "(-F, -c)");
}

static bool needs_text(const struct report_arguments *arguments,
		       const struct report_variant *variant)
{
	return arguments->json || arguments->header || arguments->header_only || arguments->stats ||
	       arguments->table.separator || (variant->print_tables && !variant->browse);
}

static struct tacho_error *browse(struct tui *tui, const struct report_arguments *arguments,
				  const struct report_variant *variant, struct report *report)
{
	AUTO_OUT struct out preamble = OUT_MEMORY, information = OUT_MEMORY;
	struct load_watch watch = {.hooks = &variant->hooks, .tui = tui};

	TRY(report_load(report, &(struct report_hooks){.context = &watch,
						       .on_sample = variant->hooks.on_sample
									    ? pass_sample_on
									    : NULL,
						       .on_progress = show_progress}));
	if (!variant->browse && !report->profile->buckets.totals.count) {
		explain_lack_of_samples(report, tui_notes(tui));
		replay_state_trust(&report->replay, tui_notes(tui));
		return NULL;
	}
	replay_state_trust(&report->replay, tui_notes(tui));
	if (variant->print_preface)
		TRY(variant->print_preface(variant->hooks.context, report, &preamble));
	print_recording_header(&information, report->replay.reader, arguments->show_info);
	TRY(error_first(out_flush(&preamble), out_flush(&information)));

	struct browser_options options = {
		.sheet = {.profile = report->profile,
			  .layout = report->layout,
			  .merge = report->merge,
			  .grouping = report->grouping,
			  .relative = report->histogram.relative,
			  .hides_unnamed = report->histogram.hides_unnamed,
			  .percent_limit = report->percent_limit},
		.annotation = arguments->annotation,
		.preamble = preamble.length ? out_string(&preamble) : NULL,
		.information = out_string(&information)};
	return variant->browse ? variant->browse(variant->hooks.context, report, tui, &options)
			       : browser_run(tui, &options);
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
	TRY(open_recording(&arguments->recording, interface_notes(call, tui), &report.replay));
	const struct recording_info *info = reader_info(report.replay.reader);
	if (arguments->header || arguments->header_only)
		print_recording_header(call->out, report.replay.reader, arguments->show_info);
	if (arguments->header_only)
		return NULL;
	if (arguments->stats)
		return print_record_counts(call->out, report.replay.reader);
	if (variant->prepare)
		TRY(variant->prepare(variant->hooks.context, info, arguments));
	TRY(plan_table(arguments, info, &report));
	TRY(start_profile(call, tui, arguments, variant, &report));
	if (tui)
		return browse(tui, arguments, variant, &report);
	TRY(report_load(&report, &variant->hooks));
	TRY(arguments->json ? show_json(call->out, variant, &report)
			    : show_text(call->out, arguments, variant, &report));
	TRY(out_flush(call->out));
	if (!variant->print_tables || !report.replay.resolver->trust.samples)
		explain_lack_of_samples(&report, call->notes);
	replay_state_trust(&report.replay, call->notes);
	return NULL;
}
