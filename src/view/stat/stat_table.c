/* perf's CSV and JSON, as tables. In both, counts and metrics are texts. */
#include "view/stat/stat_print.h"

#include "base/text.h"
#include "table/json.h"
#include "table/text.h"

enum { AT_TIME, AT_CPU, AT_PLACE, AT_COUNTERS, PLACE_COLUMNS };

struct stat_table {
	struct stat_printer *printer;
	struct arena arena;
	VEC(struct table_column) columns;
	struct table *table;
	struct tacho_error *error;
};

static void stat_table_free(struct stat_table *made)
{
	VEC_FREE(&made->columns);
	arena_free(&made->arena);
}

/* The printer has one buffer for every text. table_add notices if the arena has failed. */
static const char *kept(struct stat_table *made, const char *text)
{
	return arena_string(&made->arena, text);
}

static struct tacho_error *add_column(struct stat_table *made, const char *name, const char *header)
{
	return VEC_PUSH(&made->columns, (struct table_column){.name = name, .header = header});
}

static struct tacho_error *add_place_columns(struct stat_table *made)
{
	const struct stat_printer *printer = made->printer;
	bool timed = printer->style.intervals && !printer->is_summary,
	     counted = stat_shows_counters(printer);
	const char *place = aggregation_name(stat_aggregation(printer));

	TRY(add_column(made, timed ? "interval" : NULL,
		       timed || (printer->is_summary && !printer->style.no_summary_label) ? "time"
											  : NULL));
	TRY(add_column(made, "cpu", NULL));
	TRY(add_column(made, stat_aggregation(printer) == AGGREGATE_CPU ? "core" : place, place));
	return add_column(made, counted ? "counters" : NULL, counted ? "ctrs" : NULL);
}

static void fill_place(const struct stat_printer *printer, const char *label, unsigned counters,
		       struct cell *cells)
{
	bool is_cpu = stat_aggregation(printer) == AGGREGATE_CPU && text_starts_with(label, "CPU");

	cells[AT_TIME] = NUMBER_CELL((double)printer->time / NS_PER_SECOND, .decimals = 9,
				     .shown = printer->is_summary ? "summary" : NULL);
	cells[AT_CPU] = is_cpu ? TEXT_CELL(label + strlen("CPU")) : NO_CELL;
	cells[AT_PLACE] = is_cpu ? (struct cell){.shown = label} : TEXT_CELL(label);
	cells[AT_COUNTERS] = COUNT_CELL(counters);
}

static struct cell optional_text(const char *text)
{
	return text ? TEXT_CELL(text) : NO_CELL;
}

static struct cell coverage_cell(double coverage)
{
	return NUMBER_CELL(coverage_percent(coverage), .decimals = 2);
}

static const char *status_of(const struct metric_value *value)
{
	return value->out_of_range ? OUT_OF_RANGE : value->reason;
}

/* Only CSV has it, in the place of a number. */
static struct cell status_cell(struct stat_table *made, const char *status)
{
	return (struct cell){.shown = status ? arena_format(&made->arena, "<%s>", status) : NULL};
}

enum {
	AT_COUNT = PLACE_COLUMNS,
	AT_UNIT,
	AT_EVENT,
	AT_CGROUP,
	AT_VARIANCE,
	AT_RUNTIME,
	AT_COVERAGE,
	AT_METRIC,
	AT_LABEL,
	AT_PMU,
	AT_METRIC_COVERAGE,
	AT_STATUS,
	AT_THRESHOLD,
	AT_LENDER,
	LINE_COLUMNS
};

static void fill_metric(struct stat_table *made, const struct stat_line *line, struct cell *cells)
{
	static const char *const verdicts[] = {NULL, "unknown", "good", "bad"};
	const struct metric_value *value = line->metric;
	const struct catalog_metric *metric = line->column->metric;

	cells[AT_LABEL] =
		TEXT_CELL(kept(made, stat_metric_label(made->printer, line->column, false)),
			  .shown = line->row && value->reason ? "" : NULL);
	cells[AT_PMU] = optional_text(line->column->core_name);
	cells[AT_STATUS] = optional_text(status_of(value));
	/* On a metric's own line, the count's field says what is wrong, and the event's the PMU. */
	if (!line->row) {
		cells[AT_COUNT] = status_cell(made, status_of(value));
		cells[AT_EVENT].shown = line->column->core_name;
		cells[AT_COVERAGE] = value->reason ? NO_CELL : coverage_cell(value->coverage);
	}
	if (value->reason)
		return;
	cells[AT_METRIC] =
		TEXT_CELL(kept(made, stat_metric_text(made->printer, line->column, value->value)));
	cells[AT_METRIC_COVERAGE] = coverage_cell(value->coverage);
	cells[AT_THRESHOLD] = optional_text(
		verdicts[value->threshold == THRESHOLD_OVER && metric->useful ? THRESHOLD_WITHIN
									      : value->threshold]);
	cells[AT_LENDER] = optional_text(value->threshold ? metric->borrowed_from : NULL);
}

static void add_line(void *context, const struct stat_line *line)
{
	struct stat_table *made = context;
	struct cell cells[LINE_COLUMNS] = {[AT_CGROUP] = optional_text(line->cgroup)};

	fill_place(made->printer, line->label, line->counters, cells);
	made->columns.items[AT_CGROUP].header = line->cgroup;
	if (line->row) {
		cells[AT_COUNT] = TEXT_CELL(kept(made, stat_count_text(made->printer, line)));
		cells[AT_UNIT] = TEXT_CELL(line->row->event->unit);
		cells[AT_EVENT] = TEXT_CELL(line->row->name);
		cells[AT_VARIANCE] =
			NUMBER_CELL(100 * line->count->error, .decimals = 2, .suffix = "%");
		cells[AT_RUNTIME] = NUMBER_CELL(line->count->runtime);
		cells[AT_COVERAGE] = coverage_cell(line->count->coverage);
	}
	if (line->metric)
		fill_metric(made, line, cells);
	if (!made->error)
		made->error = table_add(made->table, cells, LINE_COLUMNS);
}

static struct tacho_error *tabulate_lines(struct stat_table *made)
{
	static const char *const names[] = {"counter-value",
					    "unit",
					    "event",
					    "cgroup",
					    "variance",
					    "event-runtime",
					    "pcnt-running",
					    "metric-value",
					    "metric-unit",
					    "metric-pmu",
					    "metric-pcnt-running",
					    "metric-status",
					    "metric-threshold",
					    "metric-threshold-borrowed-from"};

	for (size_t i = AT_COUNT; i < LINE_COLUMNS; i++) {
		const char *name = i == AT_VARIANCE && !made->printer->style.repeated
					   ? NULL
					   : names[i - AT_COUNT];

		TRY(add_column(made, name, i <= AT_LABEL ? name : NULL));
	}
	TRY_ALLOC(made->table = table_new(&made->arena, made->columns.items, LINE_COLUMNS));
	stat_visit_lines(made->printer, false, add_line, made);
	return made->error;
}

/* An object of what there is to say about single metrics, if there is anything. */
static struct tacho_error *make_remarks(struct stat_table *made, size_t bucket, bool coverage,
					struct cell *remarks)
{
	const struct results *results = made->printer->results;
	size_t count = results->columns.count;
	struct table *table = table_new(&made->arena, made->columns.items + PLACE_COLUMNS, count);
	struct cell *cells = arena_array(&made->arena, count, sizeof(*cells));

	TRY_ALLOC(table && cells);
	table->shape = TABLE_OF_ONE_ROW;
	for (size_t i = 0; i < count; i++) {
		const struct metric_value *value = results_metric(results, bucket, i);

		if (value->applies && !coverage)
			cells[i] = optional_text(status_of(value));
		else if (value->applies && !value->reason &&
			 coverage_percent(value->coverage) < 100)
			cells[i] = coverage_cell(value->coverage);
		if (cells[i].kind)
			*remarks = TABLE_CELL(table);
	}
	return table_add(table, cells, count);
}

static struct tacho_error *add_bucket(struct stat_table *made, size_t bucket)
{
	const struct results *results = made->printer->results;
	const struct count_bucket *place = &results->tallies->buckets.items[bucket];
	struct cell *cells = arena_array(&made->arena, made->columns.count, sizeof(*cells));

	TRY_ALLOC(cells);
	fill_place(made->printer, place->label, place->sites, cells);
	struct cell *next = cells + PLACE_COLUMNS;
	for (size_t i = 0; i < results->columns.count; i++, next++) {
		const struct metric_value *value = results_metric(results, bucket, i);

		if (value->applies)
			*next = value->reason
					? status_cell(made, value->reason)
					: TEXT_CELL(kept(
						  made, stat_metric_text(made->printer,
									 &results->columns.items[i],
									 value->value)));
	}
	TRY(make_remarks(made, bucket, false, next));
	TRY(make_remarks(made, bucket, true, next + 1));
	return table_add(made->table, cells, made->columns.count);
}

static struct tacho_error *tabulate_metrics(struct stat_table *made)
{
	const struct results *results = made->printer->results;

	VEC_FOREACH(column, &results->columns) {
		const char *label = kept(made, stat_metric_label(made->printer, column, true));

		TRY(add_column(made, label, label));
	}
	TRY(add_column(made, "metric-status", NULL));
	TRY(add_column(made, "metric-pcnt-running", NULL));
	/* perf ends these lines with a separator. */
	TRY(add_column(made, NULL, ""));
	TRY_ALLOC(made->table = table_new(&made->arena, made->columns.items, made->columns.count));
	for (size_t bucket = 0; bucket < results->tallies->buckets.count; bucket++)
		TRY(add_bucket(made, bucket));
	return NULL;
}

struct tacho_error *stat_print_table(struct stat_printer *printer)
{
	AUTO(stat_table_free) struct stat_table made = {.printer = printer};
	const struct stat_style *style = &printer->style;

	TRY(add_place_columns(&made));
	TRY(style->metric_only ? tabulate_metrics(&made) : tabulate_lines(&made));
	if (style->format == STAT_JSON)
		return table_print_json_lines(printer->out, made.table);
	return table_print(
		printer->out, made.table,
		&(struct text_style){.separator = style->separator,
				     .hides_header = !style->metric_only || printer->prints});
}
