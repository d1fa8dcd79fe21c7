/* What every form of stat's output shares: its style, the order of its lines, and its numbers. */
#pragma once

#include "base/out.h"
#include "count/results.h"

enum stat_format { STAT_TEXT, STAT_CSV, STAT_JSON };

struct stat_style {
	enum stat_format format;
	const char *separator;
	bool metric_only, hide_zeros, threads_of_cores;
	bool group_digits, colour;
	bool tree_only; /* for people: no counts, where the top-down tree is all that was asked for
			 */
	bool intervals, repeated, no_summary_label;
	bool judge_by_range;
	enum workload_kind workload;
	const char *command_tail; /* ends a suggested command: " -- ./app", " -p 12"... */
	const char *counting_scope,
		*catalog_scope; /* more of its options: for stat, and for explain too */
	bool unfolds;           /* the whole tree, and not only the path that is over threshold */
};

/* Set the first two, and zero the rest. */
struct stat_printer {
	struct out *out;
	struct stat_style style;
	const struct results *results;
	uint64_t time;   /* the interval's end, in nanoseconds since the start */
	bool is_summary; /* of all intervals */
	unsigned prints;
	struct out field;
};

/* A count, a metric or both. */
struct stat_line {
	const char *label; /* of the CPU, core or thread; "" for everything */
	unsigned counters;
	const char *cgroup; /* NULL unless some event has one */
	const struct count_row *row;
	const struct count_value *count;
	const struct metric_column *column;
	const struct metric_value *metric;
};

typedef void stat_line_visitor(void *context, const struct stat_line *line);

/* In perf's order. With `drawn_apart`, leaves out the metrics of trees and histograms. */
void stat_visit_lines(const struct stat_printer *printer, bool drawn_apart,
		      stat_line_visitor *visit, void *context);

static inline enum aggregation stat_aggregation(const struct stat_printer *printer)
{
	return printer->results->tallies->options.aggregation;
}

/* Whether lines say how many CPUs were added up. */
static inline bool stat_shows_counters(const struct stat_printer *printer)
{
	enum aggregation by = stat_aggregation(printer);

	return by != AGGREGATE_ALL && by != AGGREGATE_CPU && by != AGGREGATE_THREAD;
}

/* With at least that many decimals, and more if it takes them to show `digits` digits. */
void out_visible(struct out *out, double value, int width, int decimals, int digits);
/* The count, or perf's words for a missing one. Valid until printer->field is used again. */
const char *stat_count_text(struct stat_printer *printer, const struct stat_line *line);
const char *stat_metric_text(struct stat_printer *printer, const struct metric_column *column,
			     double value);
/* As "%  tma_retiring". With `qualified`, it tells core types and cgroups apart. */
const char *stat_metric_label(struct stat_printer *printer, const struct metric_column *column,
			      bool qualified);
/* Never 100 for a count that had to be scaled. */
double coverage_percent(double coverage);
void out_interval_time(struct out *out, uint64_t time, int seconds_width);

#define OUT_OF_RANGE "outside 0% to 100%"
