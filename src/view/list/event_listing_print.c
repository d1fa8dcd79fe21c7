#include "view/list/event_listing.h"

#include "base/escape.h"
#include "base/json_out.h"
#include "base/text.h"
#include "catalog/catalog.h"

enum { NAME_WIDTH = 50 };

static const struct {
	const char *heading, *type;
} kinds[LISTED_KINDS] = {
	{"Hardware events", "Hardware event"},
	{"Software events", "Software event"},
	{"Tool events", "Tool event"},
	{"Hardware cache events", "Hardware cache event"},
	{"Events that the kernel names", "Kernel PMU event"},
	{"Tracepoints", "Tracepoint event"},
	{"Metrics, for -M", "Metric"},
	{"Metric groups, for -M", "Metric group"},
};

static bool has(const char *text)
{
	return text && *text;
}

static void print_name(struct out *out, const struct listed *item)
{
	if (item->needs_pmu) {
		out_terminal_text(out, item->pmu, 0);
		out_char(out, '/');
	}
	out_terminal_text(out, item->name, 0);
	out_repeat(out, '/', item->needs_pmu);
}

static void print_paragraph(struct out *out, const char *lead, const char *text)
{
	if (!has(text))
		return;
	out_text(out, "       [");
	out_text(out, lead);
	out_terminal_text(out, text, 0);
	out_text(out, "]\n");
}

static void print_groups(struct out *out, const struct catalog_metric *metric)
{
	for (const char *const *group = metric->groups; *group; group++) {
		out_text(out, group == metric->groups ? "       [Groups: " : ", ");
		out_terminal_text(out, *group, 0);
		out_text(out, group[1] ? "" : "]\n");
	}
}

static void print_item(struct out *out, const struct listed *item,
		       const struct listing_style *style)
{
	size_t width = strlen(item->name) + (item->needs_pmu ? strlen(item->pmu) + 2 : 0) +
		       (item->alias ? strlen(item->alias) + 4 : 0);

	out_text(out, "  ");
	print_name(out, item);
	if (item->alias)
		out_printf(out, " OR %s", item->alias);
	out_repeat(out, ' ', NAME_WIDTH - (long)width);
	out_text(out, " [");
	out_text(out,
		 item->kind == LISTED_PMU && !item->needs_pmu ? "Event" : kinds[item->kind].type);
	if (has(item->pmu) && !item->needs_pmu && item->kind != LISTED_SOFTWARE &&
	    item->kind != LISTED_TOOL && item->kind != LISTED_TRACEPOINT) {
		out_text(out, ", ");
		out_terminal_text(out, item->pmu, 0);
	}
	out_text(out, item->deprecated ? ", deprecated]\n" : "]\n");
	if (!style->no_descriptions)
		print_paragraph(out, "",
				style->long_descriptions && has(item->details) ? item->details
									       : item->brief);
	if (item->metric && !style->no_descriptions)
		print_groups(out, item->metric);
	if (!style->details)
		return;
	print_paragraph(out, "Encoding: ", item->terms);
	print_paragraph(out, "Formula: ", item->metric ? item->metric->formula : NULL);
	print_paragraph(out, "Threshold: ", item->metric ? item->metric->threshold : NULL);
}

void listing_print_text(struct out *out, const struct listing *listing,
			const struct listing_style *style)
{
	const char *previous = "";

	VEC_FOREACH(item, &listing->items) {
		const char *heading = has(item->topic) ? item->topic : kinds[item->kind].heading;

		if (!text_equal(heading, previous)) {
			out_char(out, '\n');
			out_terminal_text(out, previous = heading, 0);
			out_text(out, ":\n");
		}
		print_item(out, item, style);
	}
}

void listing_print_names(struct out *out, const struct listing *listing)
{
	VEC_FOREACH(item, &listing->items) {
		if (item > listing->items.items && !item->needs_pmu &&
		    text_equal(item->name, item[-1].name))
			continue;
		print_name(out, item);
		out_char(out, ' ');
	}
	out_char(out, '\n');
}

static void put(struct json_out *json, const char *key, const char *text)
{
	if (has(text))
		json_out_string(json, key, text);
}

static void put_built(struct json_out *json, const char *key, struct out *built)
{
	put(json, key, out_string(built));
	built->length = 0;
}

static void put_item(struct json_out *json, const struct listed *item, struct out *built)
{
	json_out_begin_object(json, NULL);
	put(json, "Unit", item->pmu);
	put(json, "Topic", item->topic);
	if (item->metric) {
		for (const char *const *group = item->metric->groups; *group; group++)
			out_printf(built, "%s%s", built->length ? ";" : "", *group);
		put_built(json, "MetricGroup", built);
		put(json, "MetricName", item->name);
		put(json, "MetricExpr", item->metric->formula);
		put(json, "MetricThreshold", item->metric->threshold);
	} else if (item->kind == LISTED_GROUP) {
		put(json, "MetricGroup", item->name);
	} else {
		put(json, "EventName", item->name);
		put(json, "EventAlias", item->alias);
		put(json, "EventType", kinds[item->kind].type);
	}
	if (has(item->unit) || (item->scale != 0 && item->scale != 1)) {
		out_significant(built, item->scale, 17);
		out_text(built, item->unit);
		put_built(json, "ScaleUnit", built);
	}
	put(json, "Deprecated", item->deprecated ? "1" : NULL);
	put(json, "BriefDescription", item->brief);
	put(json, "PublicDescription", item->details);
	if (item->terms) {
		out_printf(built, "%s/%s/", item->pmu, item->terms);
		put_built(json, "Encoding", built);
	}
	json_out_end_object(json);
}

struct tacho_error *listing_print_json(struct out *out, const struct listing *listing)
{
	AUTO_OUT struct out built = OUT_MEMORY;

	out_char(out, '[');
	VEC_FOREACH(item, &listing->items) {
		out_text(out, item == listing->items.items ? "\n" : ",\n");
		put_item(&(struct json_out){.out = out}, item, &built);
	}
	out_text(out, "\n]\n");
	return out_flush(&built);
}
