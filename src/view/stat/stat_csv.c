/* perf's CSV: [time] [id [CPUs]] count unit event [cgroup] [spread] runtime share metric unit. */
#include "view/stat/stat_print.h"

#include "base/escape.h"

static void put(struct stat_printer *printer, const char *text)
{
	out_csv_field(printer->out, text, printer->style.separator);
	out_text(printer->out, printer->style.separator);
}

static void put_number(struct stat_printer *printer, double value, int decimals, const char *suffix)
{
	printer->field.length = 0;
	out_fixed(&printer->field, value, 0, decimals);
	out_text(&printer->field, suffix);
	put(printer, out_string(&printer->field));
}

static void put_reason(struct stat_printer *printer, const char *reason)
{
	printer->field.length = 0;
	out_printf(&printer->field, "<%s>", reason);
	put(printer, out_string(&printer->field));
}

static void put_place(struct stat_printer *printer, const char *label, unsigned counters)
{
	if (printer->is_summary && !printer->style.no_summary_label) {
		put(printer, "summary");
	} else if (printer->style.intervals && !printer->is_summary) {
		printer->field.length = 0;
		out_interval_time(&printer->field, printer->time, 0);
		put(printer, out_string(&printer->field));
	}
	if (stat_aggregation(printer) != AGGREGATE_ALL)
		put(printer, label);
	if (stat_shows_counters(printer))
		put_number(printer, counters, 0, "");
}

static void put_count(struct stat_printer *printer, const struct stat_line *line)
{
	put(printer, stat_count_text(printer, line));
	put(printer, line->row->event->unit);
	put(printer, line->row->name);
	if (line->cgroup)
		put(printer, line->cgroup);
	if (printer->style.repeated)
		put_number(printer, 100 * line->count->error, 2, "%");
	put_number(printer, line->count->runtime, 0, "");
	put_number(printer, coverage_percent(line->count->coverage), 2, "");
}

/* On a metric's own line, the count's field says what is wrong with it, and the event's its PMU. */
static void put_no_count(struct stat_printer *printer, const struct stat_line *line)
{
	ASSUME(line->metric);
	if (line->metric->reason || line->metric->out_of_range)
		put_reason(printer, line->metric->reason ? line->metric->reason : OUT_OF_RANGE);
	else
		put(printer, "");
	put(printer, "");
	put(printer, line->column->core_name ? line->column->core_name : "");
	for (int i = 0; i < 1 + printer->style.repeated + !!line->cgroup; i++)
		put(printer, !i && line->cgroup ? line->cgroup : "");
	if (line->metric->reason)
		put(printer, "");
	else
		put_number(printer, coverage_percent(line->metric->coverage), 2, "");
}

static void print_line(void *context, const struct stat_line *line)
{
	struct stat_printer *printer = context;
	bool has_value = line->metric && !line->metric->reason;

	put_place(printer, line->label, line->counters);
	if (line->row)
		put_count(printer, line);
	else
		put_no_count(printer, line);
	put(printer, has_value ? stat_metric_text(printer, line->column, line->metric->value) : "");
	if (has_value || !line->row)
		out_csv_field(printer->out, stat_metric_label(printer, line->column, false),
			      printer->style.separator);
	out_char(printer->out, '\n');
}

static void print_metric_names(struct stat_printer *printer)
{
	if (printer->style.intervals)
		put(printer, "time");
	if (stat_aggregation(printer) != AGGREGATE_ALL)
		put(printer, aggregation_name(stat_aggregation(printer)));
	if (stat_shows_counters(printer))
		put(printer, "ctrs");
	VEC_FOREACH(column, &printer->results->columns)
		put(printer, stat_metric_label(printer, column, true));
	out_char(printer->out, '\n');
}

static void print_metrics_only(struct stat_printer *printer)
{
	const struct results *results = printer->results;

	if (!printer->prints)
		print_metric_names(printer);
	for (size_t bucket = 0; bucket < results->tallies->buckets.count; bucket++) {
		const struct count_bucket *place = &results->tallies->buckets.items[bucket];

		put_place(printer, place->label, place->sites);
		for (size_t i = 0; i < results->columns.count; i++) {
			const struct metric_value *value = results_metric(results, bucket, i);

			if (!value->applies)
				put(printer, "");
			else if (value->reason)
				put_reason(printer, value->reason);
			else
				put(printer, stat_metric_text(printer, &results->columns.items[i],
							      value->value));
		}
		out_char(printer->out, '\n');
	}
}

void stat_print_csv(struct stat_printer *printer)
{
	if (printer->style.metric_only)
		print_metrics_only(printer);
	else
		stat_visit_lines(printer, false, print_line, printer);
}
