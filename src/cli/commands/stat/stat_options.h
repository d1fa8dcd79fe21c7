/* The options of 'stat' and its subcommands. */
#pragma once

#include "cli/machine_names.h"
#include "count/session.h"

/* How results are shown, whether they were just counted or stored. */
struct stat_output_arguments {
	const char *separator, *path, *workload;
	int log_fd;
	bool json, append, metric_only, hybrid_merge, no_merge, no_scale;
	bool hide_zeros, threads_of_cores, summary, no_csv_summary, interval_clear;
	enum choice big_numbers;
	bool has_aggregation;
	enum aggregation aggregation;
	int cache_level;
};

struct stat_arguments {
	struct stat_output_arguments output;
	struct event_names names;
	struct count_request request;
	struct target_spec target;
	struct count_schedule schedule;
	const char *delay, *control, *prometheus, *iostat;
	const char *recording; /* of 'stat record' and 'stat report' */
	int topdown_level, deepest_drilled;
	bool topdown, drill, unfold, table, quiet, transactions, smi_cost;
};

#define STAT_DEFAULTS \
	((struct stat_arguments){.output.log_fd = -1, .schedule.repeat = 1, .topdown_level = -1})

void stat_arguments_free(struct stat_arguments *arguments);
/* Refuses options that contradict each other, and fills in what one implies. */
MUST_CHECK struct tacho_error *stat_arguments_settle(struct stat_arguments *arguments,
						     bool has_command);

/* Counts the command in call->argv, or the target, and sets call->exit_status. */
MUST_CHECK struct tacho_error *stat_run(struct invocation *call, struct stat_arguments *arguments);

/* With offsets in a struct stat_arguments. */
extern const struct option stat_count_options[], stat_file_options[], stat_output_options[];
