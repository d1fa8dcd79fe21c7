#include "view/stat/prometheus.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"

enum family {
	EVENTS,
	EVENT_LEVEL,
	EVENT_RUNNING,
	METRIC,
	METRIC_RUNNING,
	METRIC_MISSING,
	FAMILIES
};

static const struct {
	const char *name, *type, *help;
} families[FAMILIES] = {
	{"tacho_events_total", "counter", "Events since counting began, scaled for multiplexing."},
	{"tacho_event_level", "gauge", "The reading of an event that is a level, not a count."},
	{"tacho_event_running_ratio", "gauge",
	 "The share of the last interval in which the event was counted."},
	{"tacho_metric", "gauge", "A metric over the last interval, in the unit of its label."},
	{"tacho_metric_running_ratio", "gauge",
	 "The share of the last interval in which the metric's events were counted."},
	{"tacho_metric_missing", "gauge",
	 "A metric that has no value for the last interval, with the reason."},
};

struct exposition {
	const struct prometheus_file *file;
	const struct results *results;
	enum family family;
	struct out text, series;
	struct interner written;
	struct tacho_error *error;
};

static void add_label(struct out *out, const char *name, const char *value)
{
	if (!name || !value || !*value)
		return;
	out_printf(out, "%s%s=\"", out->length ? "," : "", name);
	while (*value) {
		size_t length = utf8_length(value);

		if (*value == '\n')
			out_text(out, "\\n");
		else if (*value == '"' || *value == '\\')
			out_printf(out, "\\%c", *value);
		else if (length)
			out_bytes(out, value, length);
		else
			out_char(out, '?');
		value += MAX(length, 1);
	}
	out_char(out, '"');
}

static bool label_event(struct exposition *page, const struct stat_line *line, double *value)
{
	if (!line->row || (page->family != EVENT_RUNNING &&
			   (line->count->state == TALLY_UNSUPPORTED ||
			    line->row->event->snapshot != (page->family == EVENT_LEVEL))))
		return false;
	add_label(&page->series, "event", line->row->name);
	add_label(&page->series, "unit", line->row->event->unit);
	if (page->family == EVENT_RUNNING)
		*value = line->count->state == TALLY_UNSUPPORTED ? 0 : line->count->coverage;
	else
		*value = page->family == EVENTS
				 ? page->file->totals
					   .items[line->count - page->results->counts.items]
				 : line->count->value;
	return true;
}

static bool label_metric(struct exposition *page, const struct stat_line *line, double *value)
{
	if (!line->metric || !line->metric->reason != (page->family != METRIC_MISSING))
		return false;
	add_label(&page->series, "metric", line->column->metric->name);
	add_label(&page->series, "unit", line->column->metric->unit);
	add_label(&page->series, "pmu", line->column->core_name);
	add_label(&page->series, "reason", line->metric->reason);
	*value = page->family == METRIC           ? line->metric->value
		 : page->family == METRIC_RUNNING ? line->metric->coverage
						  : 1;
	return true;
}

static void add_series(void *context, const struct stat_line *line)
{
	struct exposition *page = context;
	const char *name = families[page->family].name;
	size_t known = page->written.keys.count;
	double value;
	uint32_t id;

	page->series.length = 0;
	if (page->error ||
	    !(page->family < METRIC ? label_event : label_metric)(page, line, &value))
		return;
	add_label(&page->series, aggregation_name(page->results->tallies->options.aggregation),
		  line->label);
	add_label(&page->series, "cgroup", line->cgroup);
	/* An event can be in several groups, but a series may appear only once. */
	page->error = intern_string(&page->written, out_string(&page->series), &id);
	if (page->error || id < known)
		return;
	if (!known)
		out_printf(&page->text, "# HELP %s %s\n# TYPE %s %s\n", name,
			   families[page->family].help, name, families[page->family].type);
	out_printf(&page->text, "%s{%s} ", name, out_string(&page->series));
	out_significant(&page->text, value, 15);
	out_char(&page->text, '\n');
}

static void exposition_free(struct exposition *page)
{
	out_free(&page->text);
	out_free(&page->series);
}

struct tacho_error *prometheus_update(struct prometheus_file *file, const struct results *results)
{
	AUTO(exposition_free)
	struct exposition page = {
		.file = file, .results = results, .text = OUT_MEMORY, .series = OUT_MEMORY};
	struct stat_printer printer = {.results = results};

	TRY(VEC_EXTEND_TO(&file->totals, results->counts.count));
	for (size_t i = 0; i < results->counts.count; i++)
		file->totals.items[i] += results->counts.items[i].value;
	for (page.family = 0; page.family < FAMILIES; page.family++) {
		stat_visit_lines(&printer, false, add_series, &page);
		interner_free(&page.written);
		page.written = (struct interner){0};
		TRY(page.error);
	}
	TRY(out_flush(&page.series));
	TRY(out_flush(&page.text));
	return file_replace(file->path, 0644, out_string(&page.text), page.text.length);
}

void prometheus_file_free(struct prometheus_file *file)
{
	VEC_FREE(&file->totals);
}
