#include "view/stat/stat_lines.h"

#include <math.h>

struct line_walk {
	const struct stat_printer *printer;
	bool drawn_apart, has_cgroups;
	stat_line_visitor *visit;
	void *context;
};

static struct stat_line line_in(const struct line_walk *walk, size_t bucket, const char *cgroup)
{
	const struct count_bucket *place = &walk->printer->results->tallies->buckets.items[bucket];

	return (struct stat_line){.label = place->label,
				  .counters = place->sites,
				  .cgroup = !walk->has_cgroups ? NULL
					    : cgroup           ? cgroup
							       : ""};
}

static void visit_row(const struct line_walk *walk, size_t bucket, size_t index)
{
	const struct results *results = walk->printer->results;
	const struct stat_style *style = &walk->printer->style;
	const struct count_row *row = &results->rows.items[index];
	struct stat_line line = line_in(walk, bucket, row->event->cgroup);

	line.row = row;
	line.count = results_count(results, bucket, index);
	line.counters = line.count->counters;
	for (size_t i = 0; i < results->columns.count && !line.metric; i++) {
		const struct metric_value *value = results_metric(results, bucket, i);

		if (value->applies && value->row == index) {
			line.column = &results->columns.items[i];
			line.metric = value;
		}
	}
	if (row->event->per_core && stat_aggregation(walk->printer) == AGGREGATE_CPU &&
	    !style->threads_of_cores) {
		line.label = results->tallies->buckets.items[bucket].core_label;
		if (!*line.label)
			return;
	}
	bool is_zero = line.count->state != TALLY_UNSUPPORTED &&
		       line.count->state != TALLY_STARVED && line.count->value == 0;
	if (!row->events.count || line.count->state == TALLY_ABSENT ||
	    (row->event->tool && bucket) ||
	    (style->hide_zeros && is_zero && !(line.column && line.column->instance)))
		return;
	walk->visit(walk->context, &line);
}

static void visit_column(const struct line_walk *walk, size_t bucket, size_t index)
{
	const struct results *results = walk->printer->results;
	const struct metric_column *column = &results->columns.items[index];
	struct stat_line line = line_in(walk, bucket, column->cgroup);

	line.column = column;
	line.metric = results_metric(results, bucket, index);
	if (line.metric->applies && line.metric->row == NO_ROW &&
	    !(walk->drawn_apart && column_is_drawn(column)))
		walk->visit(walk->context, &line);
}

void stat_visit_lines(const struct stat_printer *printer, bool drawn_apart,
		      stat_line_visitor *visit, void *context)
{
	const struct results *results = printer->results;
	struct line_walk walk = {.printer = printer,
				 .drawn_apart = drawn_apart,
				 .has_cgroups = false,
				 .visit = visit,
				 .context = context};
	size_t rows = results->rows.count, items = rows + results->columns.count,
	       buckets = results->tallies->buckets.count;
	bool by_bucket = stat_shows_counters(printer);

	VEC_FOREACH(row, &results->rows)
		walk.has_cgroups |= row->event->cgroup != NULL;
	for (size_t i = 0; i < items * buckets; i++) {
		size_t item = by_bucket ? i % items : i / buckets,
		       bucket = by_bucket ? i / items : i % buckets;

		if (item < rows)
			visit_row(&walk, bucket, item);
		else
			visit_column(&walk, bucket, item - rows);
	}
}

void out_visible(struct out *out, double value, int width, int decimals, int digits)
{
	enum { MOST_DECIMALS = 15 };
	int needed = value == 0 ? 0 : digits - 1 - (int)floor(log10(fabs(value)));

	if (needed > MOST_DECIMALS)
		out_significant(out, value, digits);
	else
		out_fixed(out, value == 0 ? 0 : value, width, MAX(decimals, needed));
}

static void group_digits(struct out *number)
{
	size_t end = strcspn(out_string(number), ".e");

	for (; end > 3 && !number->failure; end -= 3) {
		out_char(number, ',');
		if (number->failure)
			return;
		memmove(number->bytes + end - 2, number->bytes + end - 3, number->length - end + 2);
		number->bytes[end - 3] = ',';
	}
}

const char *stat_count_text(struct stat_printer *printer, const struct stat_line *line)
{
	const struct count_value *count = line->count;
	double scale = line->row->event->scale;
	struct out *field = &printer->field;

	if (count->state != TALLY_COUNTED)
		return count->state == TALLY_UNSUPPORTED && !line->row->event->forbidden
			       ? "<not supported>"
			       : "<not counted>";
	field->length = 0;
	if (printer->style.format == STAT_JSON)
		out_visible(field, count->value, 0, 6, 1);
	else
		out_visible(field, count->value, 0, floor(scale) == scale ? 0 : 2, 1);
	if (printer->style.group_digits)
		group_digits(field);
	return out_string(field);
}

const char *stat_metric_text(struct stat_printer *printer, const struct metric_column *column,
			     double value)
{
	printer->field.length = 0;
	if (printer->style.format == STAT_JSON)
		out_visible(&printer->field, value, 0, 6, 6);
	else if (printer->style.format == STAT_CSV)
		out_visible(&printer->field, value, 0, 2, 3);
	else
		out_visible(&printer->field, value, 0,
			    metric_is_share(column->metric) || fabs(value) >= 100 ? 1 : 2, 2);
	return out_string(&printer->field);
}

const char *stat_metric_label(struct stat_printer *printer, const struct metric_column *column,
			      bool qualified)
{
	struct out *field = &printer->field;

	field->length = 0;
	if (*column->metric->unit)
		out_printf(field, "%s  ", column->metric->unit);
	out_text(field, column->metric->name);
	if (qualified && column->core_name)
		out_printf(field, " [%s]", column->core_name);
	if (qualified && column->cgroup)
		out_printf(field, " [%s]", column->cgroup);
	return out_string(field);
}

double coverage_percent(double coverage)
{
	static const double rounding = 1e-9;

	return coverage > 1 - rounding ? 100 : MIN(100 * coverage, 99.99);
}

void out_interval_time(struct out *out, uint64_t time, int seconds_width)
{
	out_u64(out, time / NS_PER_SECOND, seconds_width);
	out_char(out, '.');
	out_zero_padded(out, time % NS_PER_SECOND, 9);
}
