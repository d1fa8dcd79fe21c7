/* The options and the work of `record`, for every command that makes a recording. */
#pragma once

#include "cli/command.h"
#include "cli/target_options.h"
#include "sample/recorder.h"

/* A --filter, and the number of -e options that came before it. */
struct record_filter {
	size_t after;
	const char *text;
};

struct record_events {
	string_vec words; /* as for -e; none: the default events */
	VEC(struct record_filter) filters;
};

/* All zeros is `record` with no options. A caller may set its own defaults before parsing. */
struct record_arguments {
	struct record_events events;
	struct target_spec target;
	struct sampling_options sampling;
	struct recorder_options
		recorder;  /* a NULL path is perf.data, or a pipe on standard output */
	bool hybrid_merge; /* the default events include instructions */
	enum choice inherit, time, mmap_build_ids;
	const char *delay, *control, *switch_output;
	uint64_t max_size;
	int switch_max_files, realtime, verbose;
	bool quiet, dry_run;
	bool no_summary; /* the caller reports the totals, and losses with them */
};

void record_arguments_free(struct record_arguments *arguments);

/*
 * With offsets in struct record_arguments. Where two options share a letter or a name, the one in
 * the earlier group counts, so a command can put its own first.
 */
extern const struct option record_options[];

struct record_outcome {
	struct recorder_totals totals;
	const char *path; /* that of the arguments, or the default */
};

/*
 * Records until the command in call->argv, if there is one, or the target ends, or a signal comes.
 * It sets call->exit_status.
 */
MUST_CHECK struct tacho_error *record_run(struct invocation *call,
					  struct record_arguments *arguments,
					  struct record_outcome *outcome);
