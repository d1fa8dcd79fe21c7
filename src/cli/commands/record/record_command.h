/* The options and the work of `record`, for every command that makes a recording. */
#pragma once

#include "cli/metrics/metric_options.h"
#include "cli/sampling_options.h"
#include "cli/target_options.h"
#include "record/series/rotation.h"

/* All zeros is `record` with no options. A caller may set its own defaults before parsing. */
struct record_arguments {
	struct event_arguments events;
	struct metric_arguments metrics;
	struct target_spec target;
	struct sampling_options sampling;
	struct recorder_options recorder; /* a NULL path is perf.data */
	struct rotation_options switching;
	bool hybrid_merge; /* the default events include instructions */
	enum choice time, mmap_build_ids, runtimes;
	bool runtimes_by_default;
	const char *delay, *control, *trigger, *vmlinux;
	uint64_t max_size;
	int realtime, verbose;
	bool data, quiet, dry_run, copies_kernel;
	bool stdout_to_stderr; /* the command's, since the caller's own output is for programs */
	char *finished_path;
	uint64_t elapsed; /* set by record_run, in nanoseconds */
	bool no_summary;  /* the caller reports the totals, and losses with them */
};

void record_arguments_free(struct record_arguments *arguments);

extern const struct option record_options[];
/* The `parse` of -z, whose field is an int. */
MUST_CHECK struct tacho_error *set_compression_level(void *field, const char *text);

/*
 * For a struct record_arguments that lies at `offset`. Where two options share a letter or a name,
 * the one in the earlier group counts, so a command can put its own first.
 */
/* clang-format off */
#define RECORD_OPTION_GROUPS(offset)                                                     \
	{sampled_event_options, (offset) + offsetof(struct record_arguments, events)},   \
	{target_options, (offset) + offsetof(struct record_arguments, target)},          \
	{cgroup_options, (offset) + offsetof(struct record_arguments, target)},          \
	{sampling_rate_options, (offset) + offsetof(struct record_arguments, sampling)}, \
	{branch_options, (offset) + offsetof(struct record_arguments, sampling)},        \
	{record_options, offset, .overrides = "-k"}
#define RECORD_METRIC_OPTION_GROUPS(offset)                                              \
	{sampled_metric_options, (offset) + offsetof(struct record_arguments, metrics)}, \
	{metric_sampling_options, (offset) + offsetof(struct record_arguments, metrics)}
/* clang-format on */

/*
 * Records until the command in call->argv, if there is one, or the target ends, or a signal comes.
 * It sets call->exit_status, and arguments->recorder.path to where the last file is.
 */
MUST_CHECK struct tacho_error *record_run(struct invocation *call,
					  struct record_arguments *arguments);
