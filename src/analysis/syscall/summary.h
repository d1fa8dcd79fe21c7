/* How often each call was made and how long it took, by thread, by file or in all. */
#pragma once

#include "analysis/syscall/entry.h"
#include "table/distribution.h"

enum summary_mode { SUMMARY_BY_THREAD, SUMMARY_TOTAL, SUMMARY_BY_FILE };

struct errno_count {
	int number;
	uint64_t count;
};

struct call_statistics {
	uint32_t group;
	const struct syscall_signature *signature;
	uint64_t calls, errors;        /* of those that returned */
	struct distribution durations; /* of those that are whole */
	double squares;
	VEC(struct errno_count) errnos;
};

struct summary_group {
	const char *name; /* of the thread or the file */
	int32_t pid, tid;
	uint64_t events, major_faults, minor_faults;
};

/* Set the mode, and zero the rest. */
struct syscall_summary {
	enum summary_mode mode;
	VEC(struct summary_group) groups;
	VEC(struct call_statistics) rows;
	uint64_t events;
	struct map group_by_key, row_by_key;
	uint32_t latest_key, latest_group;
	struct interner file_names;
};

MUST_CHECK struct tacho_error *syscall_summary_add(struct syscall_summary *summary,
						   const struct trace_entry *entry);
/* Puts the rows in order, the longest total first. Nothing can be added afterwards. */
void syscall_summary_sort(struct syscall_summary *summary);
void syscall_summary_free(struct syscall_summary *summary);

/* The standard error of the mean, as a percentage of it, which is what perf prints as stddev. */
double call_statistics_spread(const struct call_statistics *row);
