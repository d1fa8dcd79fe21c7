/* perf's JSON: an object a line, with counts and metrics as strings. */
#include "view/stat/stat_print.h"

#include "base/escape.h"
#include "base/text.h"

struct json_line {
	struct out *out;
	bool has_members;
};

static struct out *key(struct json_line *object, const char *name)
{
	out_text(object->out, object->has_members ? ", " : "{");
	object->has_members = true;
	out_json_string(object->out, name);
	out_text(object->out, " : ");
	return object->out;
}

static void put(struct json_line *object, const char *name, const char *text)
{
	out_json_string(key(object, name), text);
}

static struct json_line begin_line(struct stat_printer *printer, const char *label,
				   unsigned counters)
{
	struct json_line object = {.out = printer->out};
	enum aggregation by = stat_aggregation(printer);

	if (printer->style.intervals && !printer->is_summary)
		out_interval_time(key(&object, "interval"), printer->time, 0);
	if (by == AGGREGATE_CPU && text_starts_with(label, "CPU"))
		put(&object, "cpu", label + strlen("CPU"));
	else if (by != AGGREGATE_ALL)
		put(&object, by == AGGREGATE_CPU ? "core" : aggregation_name(by), label);
	if (stat_shows_counters(printer))
		out_u64(key(&object, "counters"), counters, 0);
	return object;
}

static void put_metric(struct stat_printer *printer, struct json_line *object,
		       const struct stat_line *line)
{
	static const char *const verdicts[] = {NULL, "unknown", "good", "bad"};
	const struct metric_value *value = line->metric;
	const struct catalog_metric *metric = line->column->metric;

	if (!value->reason)
		put(object, "metric-value", stat_metric_text(printer, line->column, value->value));
	put(object, "metric-unit", stat_metric_label(printer, line->column, false));
	if (line->column->core_name)
		put(object, "metric-pmu", line->column->core_name);
	if (value->reason) {
		put(object, "metric-status", value->reason);
		return;
	}
	out_fixed(key(object, "metric-pcnt-running"), coverage_percent(value->coverage), 0, 2);
	if (value->out_of_range)
		put(object, "metric-status", OUT_OF_RANGE);
	if (value->threshold)
		put(object, "metric-threshold",
		    verdicts[value->threshold == THRESHOLD_OVER && metric->useful
				     ? THRESHOLD_WITHIN
				     : value->threshold]);
	if (value->threshold && metric->borrowed_from)
		put(object, "metric-threshold-borrowed-from", metric->borrowed_from);
}

static void print_line(void *context, const struct stat_line *line)
{
	struct stat_printer *printer = context;
	struct json_line object = begin_line(printer, line->label, line->counters);

	if (line->row) {
		put(&object, "counter-value", stat_count_text(printer, line));
		put(&object, "unit", line->row->event->unit);
		put(&object, "event", line->row->name);
	}
	if (line->cgroup)
		put(&object, "cgroup", line->cgroup);
	if (line->row && printer->style.repeated)
		out_fixed(key(&object, "variance"), 100 * line->count->error, 0, 2);
	if (line->row)
		out_fixed(key(&object, "event-runtime"), line->count->runtime, 0, 0);
	if (line->row || !line->metric->reason)
		out_fixed(key(&object, "pcnt-running"),
			  coverage_percent(line->row ? line->count->coverage
						     : line->metric->coverage),
			  0, 2);
	if (line->metric)
		put_metric(printer, &object, line);
	out_text(printer->out, "}\n");
}

/* An object of what there is to say about single metrics, if there is anything. */
static void put_remarks(struct stat_printer *printer, struct json_line *object, size_t bucket,
			bool coverage)
{
	const struct results *results = printer->results;
	struct json_line remarks = {.out = printer->out};

	for (size_t i = 0; i < results->columns.count; i++) {
		const struct metric_value *value = results_metric(results, bucket, i);
		const char *status = value->out_of_range ? OUT_OF_RANGE : value->reason;

		if (!value->applies ||
		    (coverage ? value->reason || coverage_percent(value->coverage) == 100
			      : !status))
			continue;
		if (!remarks.has_members)
			key(object, coverage ? "metric-pcnt-running" : "metric-status");
		key(&remarks, stat_metric_label(printer, &results->columns.items[i], true));
		if (coverage)
			out_fixed(printer->out, coverage_percent(value->coverage), 0, 2);
		else
			out_json_string(printer->out, status);
	}
	if (remarks.has_members)
		out_char(printer->out, '}');
}

static void print_metrics_only(struct stat_printer *printer, size_t bucket)
{
	const struct results *results = printer->results;
	const struct count_bucket *place = &results->tallies->buckets.items[bucket];
	struct json_line object = begin_line(printer, place->label, place->sites);

	for (size_t i = 0; i < results->columns.count; i++) {
		const struct metric_value *value = results_metric(results, bucket, i);

		if (!value->applies || value->reason)
			continue;
		key(&object, stat_metric_label(printer, &results->columns.items[i], true));
		out_json_string(printer->out, stat_metric_text(printer, &results->columns.items[i],
							       value->value));
	}
	put_remarks(printer, &object, bucket, false);
	put_remarks(printer, &object, bucket, true);
	if (object.has_members)
		out_text(printer->out, "}\n");
}

void stat_print_json(struct stat_printer *printer)
{
	if (!printer->style.metric_only) {
		stat_visit_lines(printer, false, print_line, printer);
		return;
	}
	for (size_t bucket = 0; bucket < printer->results->tallies->buckets.count; bucket++)
		print_metrics_only(printer, bucket);
}
