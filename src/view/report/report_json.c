#include "view/report/report_json.h"

#include "base/text.h"
#include "view/report/call_graph_text.h"

enum { REPORT_FORMAT = 1 };

struct report_writer {
	struct json_out *json;
	const struct report *report;
	struct histogram *histogram;
	struct out text;
};

static void write_share(struct report_writer *writer, const char *name, const struct row *row,
			enum column_kind kind, int member)
{
	json_out_double(writer->json, name,
			row_share(writer->histogram, row,
				  &(struct column){.kind = kind, .key = NULL, .member = member}));
}

static void write_numbers(struct report_writer *writer, const struct row *row, int member)
{
	const struct histogram *histogram = writer->histogram;

	write_share(writer, "overhead", row, COLUMN_SELF, member);
	if (histogram->options.children)
		write_share(writer, "overhead_children", row, COLUMN_CHILDREN, member);
	json_out_u64(
		writer->json, "samples",
		row_count(histogram, row,
			  &(struct column){.kind = COLUMN_SAMPLES, .key = NULL, .member = member}));
	if (member != WHOLE_VIEW || histogram->view->kind != VIEW_BY_TIME)
		json_out_u64(writer->json, "period",
			     row_count(histogram, row,
				       &(struct column){.kind = COLUMN_PERIOD,
							.key = NULL,
							.member = member}));
	uint64_t weight =
		row_count(histogram, row,
			  &(struct column){.kind = COLUMN_WEIGHT, .key = NULL, .member = member});
	if (weight)
		json_out_u64(writer->json, "total_weight", weight);
}

static void write_key(struct report_writer *writer, const struct row *row,
		      const struct sort_key *key)
{
	writer->text.length = 0;
	column_text(writer->histogram, row,
		    &(struct column){.kind = COLUMN_KEY, .key = key, .member = WHOLE_VIEW},
		    &writer->text);
	const char *text = out_string(&writer->text);
	bool has_level = text_starts_with(key->name, "sym") && strlen(text) > 4 && text[0] == '[' &&
			 text[2] == ']';

	if (has_level && text_equal(key->name, "symbol"))
		json_out_bool(writer->json, "kernel", text[1] == 'k');
	json_out_string(writer->json, key->name,
			text + (has_level               ? 4
				: key->header[0] == ' ' ? strspn(text, " ")
							: 0));
}

static struct tacho_error *write_nodes(struct report_writer *writer, struct call_tree *tree,
				       struct call_node *node, const char *name)
{
	TRY(call_tree_expand(tree, node));
	json_out_begin_array(writer->json, name);
	for (size_t i = 0; i < node->child_count; i++) {
		struct call_node *child = &node->children[i];
		double share = 100 * child->measure / writer->histogram->total;

		if (share < writer->report->graph.threshold)
			break;
		writer->text.length = 0;
		TRY(call_node_label(tree, child, &writer->text));
		json_out_begin_object(writer->json, NULL);
		json_out_string(writer->json, "symbol", out_string(&writer->text));
		json_out_double(writer->json, "overhead", share);
		json_out_u64(writer->json, "samples", child->samples);
		TRY(write_nodes(writer, tree, child, "next"));
		json_out_end_object(writer->json);
	}
	json_out_end_array(writer->json);
	return NULL;
}

static struct tacho_error *write_row(struct report_writer *writer, const struct row *row)
{
	const struct histogram *histogram = writer->histogram;
	const struct graph_style *graph = &writer->report->graph;

	json_out_begin_object(writer->json, NULL);
	write_numbers(writer, row, WHOLE_VIEW);
	for (size_t i = 0; i < histogram->options.keys.count; i++)
		write_key(writer, row, histogram->options.keys.items[i]);
	if (histogram->view->member_count > 1) {
		json_out_begin_array(writer->json, "members");
		for (size_t i = 0; i < histogram->view->member_count; i++) {
			json_out_begin_object(writer->json, NULL);
			write_numbers(writer, row, (int)i);
			json_out_end_object(writer->json);
		}
		json_out_end_array(writer->json);
	}
	if (graph->shape != GRAPH_NONE && histogram->options.keeps_stacks &&
	    row_prominence(histogram, row) >= graph->threshold) {
		AUTO(call_tree_free) struct call_tree tree = {0};

		TRY(call_tree_build(histogram, row, graph->direction, graph->key, &tree));
		TRY(write_nodes(writer, &tree, &tree.root, "call_graph"));
	}
	json_out_end_object(writer->json);
	return NULL;
}

static void write_members(struct report_writer *writer)
{
	const struct event_view *view = writer->histogram->view;

	json_out_begin_array(writer->json, "members");
	for (size_t i = 0; i < view->member_count; i++) {
		const struct totals *totals = &writer->histogram->member_totals.items[i];

		json_out_begin_object(writer->json, NULL);
		json_out_string(writer->json, "event",
				writer->report->profile->resolver->info->events
					.items[view->members[i].event]
					->name);
		if (view_is_merged(view))
			json_out_string(writer->json, "pmu", view->members[i].label);
		json_out_u64(writer->json, "samples", totals->samples);
		json_out_u64(writer->json, "period", totals->period);
		json_out_end_object(writer->json);
	}
	json_out_end_array(writer->json);
}

static struct tacho_error *write_view(struct report_writer *writer, const struct event_view *view)
{
	static const char *const kinds[] = {"single", "group", "merged", "by_time"};
	AUTO(histogram_destroy_p) struct histogram *histogram = NULL;
	struct totals totals = {0};

	TRY(report_histogram(writer->report, view, &histogram));
	writer->histogram = histogram;
	for (size_t i = 0; i < (view_is_merged(view) ? view->member_count : 1); i++)
		totals_add(&totals, &histogram->member_totals.items[i]);
	json_out_begin_object(writer->json, NULL);
	json_out_string(writer->json, "name", view->name);
	json_out_string(writer->json, "kind", kinds[view->kind]);
	if (view_explanation(view))
		json_out_string(writer->json, "explanation", view_explanation(view));
	json_out_u64(writer->json, "samples", totals.samples);
	if (view->kind != VIEW_BY_TIME)
		json_out_u64(writer->json, "period", totals.period);
	write_members(writer);
	json_out_begin_array(writer->json, "rows");
	VEC_FOREACH(row, &histogram->rows)
		if (report_shows_row(writer->report, histogram, row))
			TRY(write_row(writer, row));
	json_out_end_array(writer->json);
	json_out_end_object(writer->json);
	return NULL;
}

static void write_note(void *json, const char *text)
{
	json_out_string(json, NULL, text);
}

void json_out_trust(struct json_out *json, const struct replay *replay)
{
	const struct trust *trust = &replay->resolver->trust;

	json_out_bool(json, "truncated", reader_progress(replay->reader)->cut_short);
	json_out_u64(json, "lost_samples", trust_lost_samples(trust));
	json_out_u64(json, "unnamed_samples", trust_unnamed_samples(trust));
	json_out_begin_object(json, "stacks");
	json_out_u64(json, "whole", trust->stacks.whole);
	json_out_u64(json, "joined", trust->stacks.joined);
	json_out_u64(json, "cut", trust->stacks.cut + trust->full_callchains);
	json_out_u64(json, "stuck", trust->stacks.stuck);
	json_out_end_object(json);
	json_out_begin_array(json, "notes");
	replay_state_trust(replay, &(struct notes){.emit = write_note, .context = json});
	json_out_end_array(json);
}

struct tacho_error *json_out_report(struct json_out *json, const struct report *report)
{
	struct report_writer writer = {.json = json, .report = report, .text = OUT_MEMORY};
	struct tacho_error *error = NULL;

	json_out_u64(json, "format", REPORT_FORMAT);
	json_out_trust(json, &report->replay);
	json_out_begin_array(json, "events");
	VEC_FOREACH(view, &report->views.views)
		if (!error && view_totals(view, report->profile).samples)
			error = write_view(&writer, view);
	json_out_end_array(json);
	error = error_first(error, out_flush(&writer.text));
	out_free(&writer.text);
	return error;
}
