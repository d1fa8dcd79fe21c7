#include "analysis/diff/diff_counts.h"

#include "base/text.h"
#include "count/results.h"
#include "count/stored/stat_reader.h"

struct counted_run {
	struct diff_table *table;
	size_t index;
	const char *path, *wanted;
	const struct notes *notes;
	struct stat_reader reader;
	struct tallies tallies;
	struct results results;
	struct out texts;
};

static void counted_run_free(struct counted_run *run)
{
	out_free(&run->texts);
	results_free(&run->results);
	tallies_free(&run->tallies);
	stat_reader_close(&run->reader);
}

static struct tacho_error *read_totals(struct counted_run *run)
{
	struct stat_reader *reader = &run->reader;

	TRY(stat_reader_open(run->path, run->notes, reader));
	for (bool found = reader->settings.interval_ms; found;)
		TRY(stat_reader_next(reader, &found));
	run->tallies = (struct tallies){.list = &reader->plan.list,
					.options = {.no_scale = reader->settings.no_scale,
						    .topology = &reader->topology,
						    .target = reader->plan.target}};
	TRY(results_init(&reader->plan,
			 &(struct result_options){.totals = true,
						  .figures = !reader->plan.metrics.instances.count,
						  .notes = run->notes},
			 &run->results));
	TRY(tallies_add(&run->tallies, &reader->readings));
	return results_fill(&run->results, &run->tallies);
}

/* The name is in `texts` already. */
static struct tacho_error *add_row(struct counted_run *run, const char *unit, struct amount amount,
				   bool never_fails)
{
	struct diff_row *row;

	out_char(&run->texts, '\0');
	out_bytes(&run->texts, unit, strlen(unit) + 1);
	TRY(diff_table_add(run->table, run->index, &run->texts, amount, &row));
	row->never_fails = never_fails;
	return NULL;
}

static bool follows_machine_load(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		event->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static struct tacho_error *add_count(struct counted_run *run, size_t index)
{
	const struct count_row *row = &run->results.rows.items[index];
	const struct count_value *count = results_count(&run->results, 0, index);
	const struct event *event = row->event;

	if (run->wanted && !text_equal(run->wanted, row->name) &&
	    !(event->symbol && text_equal(run->wanted, event->symbol)))
		return NULL;
	if (count->state != TALLY_COUNTED) {
		if (!run->index)
			note(run->notes, "%s has no count of %s, which is left out", run->path,
			     row->name);
		return NULL;
	}
	out_printf(&run->texts, "%s%s%s", row->name, event->cgroup ? " in " : "",
		   event->cgroup ?: "");
	/* Runs that happen to agree say no more of a rare event than its count allows. */
	return add_row(
		run, event->unit,
		(struct amount){.sum = count->value, .squares = *event->unit ? 0 : count->value},
		!run->wanted && (follows_machine_load(event) || row->core));
}

static struct tacho_error *add_metric(struct counted_run *run, size_t index)
{
	const struct metric_column *column = &run->results.columns.items[index];
	const struct metric_value *value = results_metric(&run->results, 0, index);

	if (!value->applies || value->reason ||
	    (run->wanted && !text_equal(run->wanted, column->metric->name)))
		return NULL;
	out_text(&run->texts, column->metric->name);
	if (column->core_name)
		out_printf(&run->texts, " on %s", column->core_name);
	if (column->cgroup)
		out_printf(&run->texts, " in %s", column->cgroup);
	return add_row(run, column->metric->unit, (struct amount){.sum = value->value},
		       !run->wanted);
}

static struct tacho_error *add_run(struct counted_run *run)
{
	TRY(read_totals(run));
	run->table->wholes[run->index].sum = (double)run->reader.readings.times.duration;
	for (size_t i = 0; i < run->results.rows.count; i++)
		TRY(add_count(run, i));
	for (size_t i = 0; i < run->results.columns.count; i++)
		TRY(add_metric(run, i));
	return NULL;
}

struct tacho_error *diff_table_of_counts(struct diff_table *table, const char *const *paths,
					 const char *event, const struct notes *notes)
{
	table->subject = DIFF_OF_COUNTS;
	table->name = "counts";
	table->measure = "Counts and metrics";
	table->total_name = "elapsed";
	table->in_nanoseconds = true;
	table->keys[table->key_count++] = (struct diff_key){.name = "name", .header = "Name"};
	table->keys[table->key_count++] = (struct diff_key){.name = "unit", .header = "Unit"};
	if (event)
		strcpy(table->incomparable, "--event picks what is judged");
	for (size_t i = 0; i < diff_run_count(table); i++) {
		AUTO(counted_run_free)
		struct counted_run run = {.table = table,
					  .index = i,
					  .path = paths[i],
					  .wanted = event,
					  .notes = notes,
					  .texts = OUT_MEMORY};

		TRY(add_run(&run));
	}
	VEC_FOREACH(row, &table->rows)
		if (row->runs != diff_run_count(table))
			note(notes, "%s is not once in every recording, and is left out",
			     (const char *)interned_bytes(&table->row_texts, row->id));
	diff_table_finish(table);
	return table->rows.count ? NULL
				 : error_hint(error_new("the recordings have no %s in common",
							event ?: "count"),
					      "'tacho stat report -i FILE' shows each one's");
}
