/* Counts and metrics for people, laid out as perf's. */
#include "view/stat/stat_print.h"

#include <math.h>

#include "base/colour.h"
#include "base/escape.h"

enum {
	TIME_WIDTH = 16,
	COUNTERS_WIDTH = 4,
	COUNT_WIDTH = 18,
	NAME_WIDTH = 32,
	VALUE_WIDTH = 9,
	HEADER_EVERY = 25
};

struct stat_columns {
	struct stat_printer *printer;
	int label_width, unit_width, name_width;
	int owed; /* spaces that are written only if something follows */
	bool has_scaled, has_starved, has_unsupported;
};

static struct out *next(struct stat_columns *table)
{
	out_repeat(table->printer->out, ' ', table->owed);
	table->owed = 0;
	return table->printer->out;
}

static void put(struct stat_columns *table, const char *text, int width)
{
	int padding = MAX(abs(width) - (int)terminal_text_width(text), 0);

	table->owed += width > 0 ? padding : 0;
	if (*text)
		out_terminal_text(next(table), text, 0);
	table->owed += 1 + (width < 0 ? padding : 0);
}

static void end_line(struct stat_columns *table)
{
	table->owed = 0;
	out_char(table->printer->out, '\n');
}

static void put_place(struct stat_columns *table, const char *label, unsigned counters)
{
	struct stat_printer *printer = table->printer;

	if (printer->style.intervals && !printer->is_summary) {
		out_interval_time(next(table), printer->time, 6);
		table->owed++;
	}
	if (stat_aggregation(printer) != AGGREGATE_ALL)
		put(table, label,
		    stat_aggregation(printer) == AGGREGATE_THREAD ? table->label_width
								  : -table->label_width);
	if (stat_shows_counters(printer)) {
		out_u64(next(table), counters, COUNTERS_WIDTH);
		table->owed++;
	}
}

static void put_place_heading(struct stat_columns *table)
{
	struct stat_printer *printer = table->printer;

	if (printer->style.intervals && !printer->is_summary) {
		put(table, "#", 0);
		put(table, "time", TIME_WIDTH - 2);
	}
	if (stat_aggregation(printer) != AGGREGATE_ALL)
		put(table, aggregation_name(stat_aggregation(printer)), -table->label_width);
	if (stat_shows_counters(printer))
		put(table, "ctrs", COUNTERS_WIDTH);
}

static void put_share(struct stat_columns *table, const char *before, double percent, int width,
		      const char *after)
{
	out_text(next(table), before);
	out_fixed(next(table), percent, width, 2);
	out_text(next(table), after);
	table->owed = 2;
}

static void put_coverage(struct stat_columns *table, double coverage)
{
	if (coverage_percent(coverage) == 100)
		return;
	put_share(table, "(", coverage_percent(coverage), 0, "%)");
	table->has_scaled = true;
}

static void put_value(struct stat_columns *table, const struct metric_column *column,
		      const struct metric_value *value, int width)
{
	struct stat_printer *printer = table->printer;
	bool coloured = printer->style.colour &&
			(value->threshold == THRESHOLD_OVER || value->out_of_range);

	out_colour(next(table), coloured, column->metric->useful ? COLOUR_GOOD : COLOUR_BAD);
	put(table, value->reason ? "no value" : stat_metric_text(printer, column, value->value),
	    width);
	out_colour(printer->out, coloured, COLOUR_END);
}

static void put_remarks(struct stat_columns *table, const struct metric_column *column,
			const struct metric_value *value)
{
	const struct catalog_metric *metric = column->metric;
	struct out *field = &table->printer->field;

	field->length = 0;
	if (value->reason || value->out_of_range)
		out_printf(field, "(%s)", value->reason ? value->reason : OUT_OF_RANGE);
	else if (value->threshold == THRESHOLD_OVER && metric->borrowed_from)
		out_printf(field, "(over a threshold borrowed from %s)", metric->borrowed_from);
	else if (value->threshold == THRESHOLD_OVER)
		out_text(field, "(over threshold)");
	if (field->length)
		put(table, out_string(field), 0);
}

static void print_line(void *context, const struct stat_line *line)
{
	struct stat_columns *table = context;
	struct stat_printer *printer = table->printer;
	bool counted = line->row && line->count->state == TALLY_COUNTED;
	bool shows_metric = line->metric && (counted || !line->row);

	put_place(table, line->label, line->counters);
	put(table, line->row ? stat_count_text(printer, line) : "", COUNT_WIDTH);
	put(table, line->row ? line->row->event->unit : "", -table->unit_width);
	put(table,
	    line->row                 ? line->row->name
	    : line->column->core_name ? line->column->core_name
				      : "",
	    -table->name_width);
	if (line->cgroup)
		put(table, line->cgroup, 0);
	if (line->row && line->row->is_total)
		put(table, "# total of all core types", 0);
	if (shows_metric) {
		put(table, "#", 0);
		put_value(table, line->column, line->metric, VALUE_WIDTH);
		put(table, stat_metric_label(printer, line->column, false), -NAME_WIDTH);
		put_remarks(table, line->column, line->metric);
	} else if (line->row && !line->row->is_total) {
		table->owed += VALUE_WIDTH + NAME_WIDTH + 4;
	}
	if (counted && printer->style.repeated)
		put_share(table, "( +-", 100 * line->count->error, 6, "% )");
	if (counted || (!line->row && line->metric && !line->metric->reason))
		put_coverage(table, line->row ? line->count->coverage : line->metric->coverage);
	end_line(table);
	table->has_starved |= line->row && line->count->state == TALLY_STARVED;
	table->has_unsupported |= line->row && line->count->state == TALLY_UNSUPPORTED;
}

static bool in_metric_table(const struct stat_printer *printer, const struct metric_column *column)
{
	return !printer->results->options.draw_apart || !column_is_drawn(column);
}

static int metric_width(struct stat_printer *printer, const struct metric_column *column)
{
	return 1 + MAX((int)terminal_text_width(stat_metric_label(printer, column, true)),
		       VALUE_WIDTH + 2);
}

/* What a cell of the table has no room for. */
static void print_cell_remarks(struct stat_columns *table, size_t bucket)
{
	const struct results *results = table->printer->results;

	for (size_t i = 0; i < results->columns.count; i++) {
		const struct metric_column *column = &results->columns.items[i];
		const struct metric_value *value = results_metric(results, bucket, i);

		if (!value->applies || !in_metric_table(table->printer, column) ||
		    (!value->reason && !value->out_of_range &&
		     coverage_percent(value->coverage) == 100))
			continue;
		put(table, "#", 0);
		put(table, column->metric->name, 0);
		if (column->core_name)
			put(table, column->core_name, 0);
		put_remarks(table, column, value);
		if (!value->reason)
			put_coverage(table, value->coverage);
		end_line(table);
	}
}

static void print_metrics_only(struct stat_columns *table, bool heading)
{
	struct stat_printer *printer = table->printer;
	const struct results *results = printer->results;

	if (heading) {
		put_place_heading(table);
		VEC_FOREACH(column, &results->columns) {
			int width = metric_width(printer, column);

			if (in_metric_table(printer, column))
				put(table, stat_metric_label(printer, column, true), width);
		}
		end_line(table);
	}
	for (size_t bucket = 0; bucket < results->tallies->buckets.count; bucket++) {
		const struct count_bucket *place = &results->tallies->buckets.items[bucket];

		put_place(table, place->label, place->sites);
		for (size_t i = 0; i < results->columns.count; i++) {
			const struct metric_column *column = &results->columns.items[i];
			const struct metric_value *value = results_metric(results, bucket, i);

			if (!in_metric_table(printer, column))
				continue;
			if (value->applies)
				put_value(table, column, value, metric_width(printer, column));
			else
				put(table, "-", metric_width(printer, column));
		}
		end_line(table);
		print_cell_remarks(table, bucket);
	}
}

/* Where a task's time went, on a hybrid machine. */
static void print_core_type_shares(struct stat_columns *table)
{
	const struct results *results = table->printer->results;
	const struct machine *machine = results->plan->target.machine;
	bool any = false;

	if (!machine || machine->core_pmus.count < 2 || results->plan->target.on_cpus ||
	    results->tallies->buckets.count != 1)
		return;
	VEC_FOREACH(core, &machine->core_pmus) {
		VEC_FOREACH(event, &results->plan->list.events) {
			const struct tally *tally =
				tallies_at(results->tallies,
					   (size_t)(event - results->plan->list.events.items), 0);

			if (event->pmu != *core || !tally->value.count)
				continue;
			out_text(next(table), any ? "" : "\n");
			out_fixed(next(table), 100 * tally->residency, COUNT_WIDTH - 1, 1);
			out_text(next(table), "% of the time on ");
			put(table, (*core)->name, 0);
			end_line(table);
			any = true;
			break;
		}
	}
}

static void print_seconds(struct out *out, double nanoseconds, const char *what)
{
	out_fixed(out, nanoseconds / NS_PER_SECOND, COUNT_WIDTH, 9);
	out_text(out, what);
}

static void print_runs(struct out *out, const u64_vec *durations, double mean)
{
	enum { BAR_STEP_PERCENT = 5, LONGEST_BAR = 20 };

	out_text(out, "       # Table of individual measurements:\n");
	VEC_FOREACH(duration, durations) {
		double distance = (double)*duration - mean;

		print_seconds(out, (double)*duration, distance < 0 ? " (" : " (+");
		out_fixed(out, distance / NS_PER_SECOND, 0, 9);
		out_text(out, ") ");
		out_repeat(out, '#',
			   MIN(1 + (long)(100 * fabs(distance) / MAX(mean, 1) / BAR_STEP_PERCENT),
			       LONGEST_BAR));
		out_char(out, '\n');
	}
	out_text(out, "\n       # Final result:\n");
}

static void print_times(struct stat_printer *printer, const struct stat_summary *summary)
{
	const struct average *duration = &printer->results->tallies->duration;
	struct out *out = printer->out;

	out_char(out, '\n');
	if (summary->durations)
		print_runs(out, summary->durations, duration->mean);
	if (duration->count > 1) {
		print_seconds(out, duration->mean, " +- ");
		out_fixed(out, average_error(duration) / NS_PER_SECOND, 0, 9);
		out_text(out, " seconds time elapsed  ( +-");
		out_fixed(out, 100 * average_error(duration) / MAX(duration->mean, 1), 6, 2);
		out_text(out, "% )\n\n");
		return;
	}
	print_seconds(out, duration->mean, " seconds time elapsed\n\n");
	if (summary->has_cpu_times) {
		print_seconds(out, (double)summary->user, " seconds user\n");
		print_seconds(out, (double)summary->system, " seconds sys\n\n");
	}
}

static void print_caveats(const struct stat_columns *table)
{
	const struct machine *machine = table->printer->results->plan->target.machine;
	struct out *out = table->printer->out;

	if (table->has_unsupported && machine && machine->sysfs && machine->has_core_pmus &&
	    !machine->core_pmus.count)
		out_text(out,
			 " This machine shows no hardware counters; 'tacho doctor' says why.\n\n");
	if (table->has_scaled)
		out_text(
			out,
			" Events took turns: a share in brackets is the time counted, and the rest "
			"is estimated.\n --exact runs the command several times instead.\n\n");
	if (table->has_starved)
		out_text(out, " Some events never got a counter. Count for longer, count fewer at "
			      "once, or use --exact.\n\n");
}

static struct stat_columns measure_table(struct stat_printer *printer)
{
	struct stat_columns table = {.printer = printer, .unit_width = 4, .name_width = NAME_WIDTH};

	if (stat_aggregation(printer) != AGGREGATE_ALL)
		table.label_width = (int)strlen(aggregation_name(stat_aggregation(printer)));
	VEC_FOREACH(bucket, &printer->results->tallies->buckets)
		table.label_width = MAX(table.label_width, (int)terminal_text_width(bucket->label));
	VEC_FOREACH(row, &printer->results->rows) {
		table.unit_width =
			MAX(table.unit_width, (int)terminal_text_width(row->event->unit));
		table.name_width = MAX(table.name_width,
				       MIN((int)terminal_text_width(row->name), 2 * NAME_WIDTH));
	}
	return table;
}

void stat_print_text(struct stat_printer *printer, const struct stat_summary *summary)
{
	struct stat_columns table = measure_table(printer);
	bool heading = summary || printer->prints % HEADER_EVERY == 0;

	if (summary) {
		out_text(printer->out, "\n Performance counter stats for ");
		out_terminal_text(printer->out, summary->subject, 0);
		if (summary->levels > 1)
			out_printf(printer->out,
				   " (run again for each of %u levels; times are the last one's)",
				   summary->levels);
		else if (summary->passes > 1)
			out_printf(printer->out, " (%u runs, for %u sets of events)",
				   summary->runs * summary->passes, summary->passes);
		else if (summary->runs > 1)
			out_printf(printer->out, " (%u runs)", summary->runs);
		out_text(printer->out, printer->style.tree_only ? ":\n" : ":\n\n");
	}
	if (printer->style.metric_only && !printer->style.tree_only) {
		print_metrics_only(&table, heading);
	} else if (!printer->style.tree_only) {
		if (heading && !summary) {
			put_place_heading(&table);
			put(&table, "counts", COUNT_WIDTH);
			put(&table, "unit", -table.unit_width);
			put(&table, "events", 0);
			end_line(&table);
		}
		stat_visit_lines(printer, true, print_line, &table);
	}
	if (summary) {
		print_core_type_shares(&table);
		print_times(printer, summary);
		print_caveats(&table);
	}
	if (printer->results->options.draw_apart)
		stat_draw(printer);
}
