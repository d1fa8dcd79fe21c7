/*
 * What to count for a request. Counting goes: count_plan_make, counters_open, counters_read,
 * tallies_add, results_fill.
 */
#pragma once

#include "count/target.h"
#include "metric/metrics.h"

/* All zeros asks for the usual events. */
struct count_request {
	string_vec events;  /* each item a list in perf's syntax */
	string_vec filters; /* for the tracepoints of the item at the same index; may be shorter */
	string_vec metrics; /* each item a comma-separated list of metrics and groups */
	int topdown_level;  /* 0: none */
	const settled_vec *settled; /* in place of that, a later round of drilling; may be NULL */
	int detail;                 /* 1 to 3 add cache and TLB events */
	bool no_events;
	bool all_user, all_kernel;
	bool exact; /* several runs instead of multiplexing */
	struct metric_packing packing;
	const char *each_cgroup; /* cgroups, for each of which everything is counted */
};

void count_request_free(struct count_request *request);

/* All zeros is empty. */
struct count_plan {
	struct event_list list;
	struct metric_set metrics;
	struct tool_context target;
	size_t copies, copy_size; /* the list repeats for each cgroup */
	unsigned passes;
};

/* `spec` gives -G and may be NULL. The names and the target must outlive the plan. */
MUST_CHECK struct tacho_error *count_plan_make(struct event_names *names,
					       const struct count_request *request,
					       const struct target_spec *spec,
					       const struct target *target,
					       struct count_plan *plan);
void count_plan_free(struct count_plan *plan);
