/* Reads the counts that 'stat record' stored, tacho's or perf's, a round at a time. */
#pragma once

#include "count/plan.h"
#include "count/stored/stat_format.h"
#include "perfdata/read/reader.h"

/* Events times CPUs or threads. */
#define STORED_COUNTS_LIMIT (4 * MIB)

/* All zeros is a closed one. */
struct stat_reader {
	struct count_plan plan;
	struct stat_settings settings;
	struct topology topology;
	const char *subject;
	struct readings readings; /* the totals at the end of this round */
	bool is_final;

	struct reader *file;
	const char *path;
	struct machine machine; /* of the recording: only its core PMUs */
	int_vec cpus;
	VEC(struct thread_map_entry) threads;
	VEC(int_vec) event_cpus;
	struct map site_by_cpu;
	size_t first_thread_site;
	bool laid_out, has_cpu_positions;
};

/* Reads up to the end of the first round. It takes over a `file` that is set already. */
MUST_CHECK struct tacho_error *stat_reader_open(const char *path, const struct notes *notes,
						struct stat_reader *reader);
MUST_CHECK struct tacho_error *stat_reader_next(struct stat_reader *reader, bool *found);
MUST_CHECK struct tacho_error *stat_reader_check_aggregation(const struct stat_reader *reader,
							     enum aggregation by);
void stat_reader_close(struct stat_reader *reader);

/* Makes the plan, the topology and the subject from what the recording says. For the above. */
MUST_CHECK struct tacho_error *stat_reader_describe(struct stat_reader *reader);
