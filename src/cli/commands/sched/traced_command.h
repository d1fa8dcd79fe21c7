/* What sched, lock and kwork share: recording tracepoints, and showing tables in three ways. */
#pragma once

#include "cli/commands/record/record_command.h"
#include "cli/interactive.h"
#include "view/sched/timed_tables.h"

/* It comes first in a command's arguments, so the shared tables of options have an offset of 0. */
struct traced_arguments {
	struct recording_arguments recording;
	struct interface_arguments interface;
	bool json;
};

extern const struct option traced_options[];        /* --json, --time */
extern const struct option traced_cpu_options[];    /* -C */
extern const struct option traced_thread_options[]; /* -p, -t, --comms */

/* clang-format off */
#define TRACED_OPTION_GROUPS                                               \
	{input_options, 0},                                                \
	{traced_options, 0},                                               \
	{interface_options, offsetof(struct traced_arguments, interface)}, \
	{symbol_options, 0}
/* clang-format on */

/*
 * Runs the subcommand, with the options that came before its name as its own. The offsets of those
 * are in a struct traced_arguments, or in one word after it.
 */
MUST_CHECK struct tacho_error *run_with_leading_options(struct invocation *call);
MUST_CHECK struct tacho_error *run_as_script(struct invocation *call);

/* The name is what perf looks for in a recording. */
#define WITH_STACKS(event, mode) event "/call-graph=" mode ",name='" event "'/"

/* Records each hit of these events, beside any of the user's. The list ends with NULL. */
MUST_CHECK struct tacho_error *record_tracepoints(struct invocation *call,
						  struct record_arguments *arguments,
						  const char *const *events);
static inline bool names_tasks(const struct target_spec *target)
{
	return target->pids.count || target->tids.count || target->user;
}

/* All zeros is a closed one. */
struct traced_job {
	struct invocation *call;
	struct tui *tui;
	struct stream *stream;
	const struct notes *notes;
	bool is_text;
	struct json_out json;
	struct row_feed feed; /* set to write where the job does */
};

MUST_CHECK struct tacho_error *traced_job_open(struct traced_job *job, struct invocation *call,
					       struct traced_arguments *arguments);
void traced_job_close(struct traced_job *job);

struct traced_page {
	const char *title;         /* NULL: not for the browser */
	const char *key;           /* in JSON; NULL for the feed */
	const struct table *table; /* NULL: the page is left out */
};

/* States the stream's trust, and opens the browser or writes the JSON. Text is the caller's. */
MUST_CHECK struct tacho_error *traced_job_show(struct traced_job *job,
					       const struct traced_page *pages, size_t count);
#define TRACED_JOB_SHOW(job, ...)                                       \
	traced_job_show(job, (const struct traced_page[]){__VA_ARGS__}, \
			ARRAY_SIZE(((const struct traced_page[]){__VA_ARGS__})))
extern const struct option_group script_groups[]; /* of 'tacho script', for run_as_script */
