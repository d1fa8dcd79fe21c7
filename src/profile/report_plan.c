/* From what the user asked for, and what the recording has, to how it is read and shown. */
#include "base/text.h"
#include "profile/blocks.h"
#include "profile/memory/memory_keys.h"
#include "profile/parallelism.h"
#include "profile/report.h"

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

static const char *default_sort(const struct report_request *request, const struct stream *stream)
{
	const struct recording_info *info = stream->info;

	if (request->layout.default_sort)
		return request->layout.default_sort;
	if (request->mem_mode)
		return memory_default_sort(info);
	if (request->counts_blocks)
		return "block,dso_from";
	if (stream->options.shape.adds_branches)
		return "srcline,symbol,dso";
	if (choice_or(request->branch_stack, every_event(info, has_branches)))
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

static struct tacho_error *plan_table(const struct report_request *request,
				      const struct recording_info *info, struct report *report)
{
	struct layout_options layout = request->layout;
	bool adds_branches = report->stream->options.shape.adds_branches;
	bool has_stacks = recording_has_stacks(info) || adds_branches;

	TRY(recording_metrics(info, &request->metrics, report->stream->options.notes,
			      &report->metrics.metrics));
	TRY(metric_columns_make(&report->metrics));
	layout.metrics = report->metrics.measures ? &report->metrics : NULL;
	layout.default_sort = default_sort(request, report->stream);
	layout.children =
		has_stacks && !adds_branches && choice_or(request->children, !request->mem_mode);
	TRY(layout_parse(&layout, report->stream, &report->layout));
	if (counts_branches(&report->layout))
		has_stacks = layout.children = false;
	if (counts_branches(&report->layout) || request->mem_mode) {
		if (layout.metrics && request->metrics.names)
			return error_hint(error_new("metrics need counts of events, and this table "
						    "counts branches or latencies"),
					  "add --no-branch-stack, or leave out --mem-mode");
		layout.metrics = NULL;
		metric_columns_free(&report->metrics);
		TRY(layout_parse(&layout, report->stream, &report->layout));
	}
	if (request->counts_blocks)
		TRY(layout_show_blocks(&report->layout));
	report->percent_limit = request->percent_limit;
	report->graph = (struct graph_style){
		.shape = GRAPH_TREE,
		.key = adds_branches ? sort_key_named("srcline") : NULL,
		.direction = layout.children || request->inverted ? FROM_ROOT : CALLERS,
		.threshold = request->percent_limit > 0 ? request->percent_limit
							: USUAL_GRAPH_THRESHOLD};
	if (request->call_graph)
		TRY(graph_style_parse(request->call_graph, &report->graph));
	if (!has_stacks)
		report->graph.shape = GRAPH_NONE;
	report->merge = request->merge;
	report->grouping = request->group == CHOICE_DEFAULT ? GROUPS_AS_RECORDED
			   : request->group == CHOICE_YES   ? GROUP_ALL
							    : GROUP_NONE;
	report->histogram = (struct histogram_options){
		.keys = report->layout.keys,
		.children = layout.children,
		.keeps_stacks = report->graph.shape != GRAPH_NONE,
		.relative = request->percentage && text_equal(request->percentage, "relative"),
		.hides_unnamed = request->hide_unresolved};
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

static struct tacho_error *plan_parallelism(struct report *report,
					    const struct report_request *request)
{
	struct profile *profile = report->profile;

	profile->weighs_wall_time = request->layout.latency;
	for (size_t i = 0; i < report->layout.field_count; i++)
		profile->weighs_wall_time |=
			report->layout.fields[i].measure == MEASURE(LATENCY) ||
			report->layout.fields[i].measure == MEASURE(CHILDREN_LATENCY);
	if (!profile->weighs_wall_time && !request->parallelism &&
	    key_list_find(&profile->keys, parallelism_keys) < 0)
		return NULL;
	if (profile->weighs_wall_time && (request->mem_mode || profile->counts_branches))
		return error_new("latency is a share of time, and this table counts branches or "
				 "memory accesses");
	TRY_ALLOC(profile->parallelism = report->parallelism =
			  calloc(1, sizeof(*report->parallelism)));
	report->needs.kinds = SPAN_EVENT_KINDS;
	return parallelism_start(report->parallelism, report->stream, request->parallelism);
}

struct tacho_error *report_plan(struct report *report, const struct report_request *request)
{
	struct profile_options profile = {.full_source_paths = request->full_source_path,
					  .nanoseconds = request->nanoseconds,
					  .weighs_by_latency =
						  request->mem_mode || request->counts_blocks,
					  .metrics = &report->metrics.metrics};

	TRY(plan_table(request, report->stream->info, report));
	if (request->time_quantum)
		TRY(parse_quantum(request->time_quantum, &profile.time_quantum));
	profile.keys = report->layout.keys;
	if (request->zooms)
		TRY(key_list_add_zooms(&profile.keys));
	report->needs = (struct stream_needs){
		.detail = report->graph.key || request->annotates ? DETAIL_ADDRESS
								  : layout_detail(&report->layout),
		.stacks = report->histogram.children || report->histogram.keeps_stacks ||
			  layout_needs_stacks(&report->layout, report->stream)};
	report->histogram.keeps_stacks |= request->annotates;
	TRY(profile_create(report->stream, &profile, &report->profile));
	return plan_parallelism(report, request);
}
