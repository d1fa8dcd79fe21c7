/* Stores counts as 'perf stat record' does. */
#pragma once

#include "count/plan.h"
#include "count/stored/stat_format.h"
#include "perfdata/format/info.h"

struct stat_writer;

/* Adds the events to `info`. It and the plan must outlive the writer. */
MUST_CHECK struct tacho_error *stat_writer_open(const char *path, struct recording_info *info,
						const struct count_plan *plan,
						const struct readings *readings,
						const struct stat_settings *settings,
						struct stat_writer **writer);
/* Stores the totals so far. The final ones finish the file. */
MUST_CHECK struct tacho_error *stat_writer_add(struct stat_writer *writer,
					       const struct readings *readings, uint64_t time,
					       bool is_final);
void stat_writer_close(struct stat_writer *writer);
DEFINE_AUTO(struct stat_writer, stat_writer_close)
