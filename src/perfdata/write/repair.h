/* Copies every whole record of a recording into a finished file. */
#pragma once

#include "perfdata/format/info.h"

struct repair_totals {
	uint64_t records, samples;
};

/* A file that has the output's name is kept with ".old" after it. */
MUST_CHECK struct tacho_error *repair_recording(const char *input, const char *const *more_inputs,
						const char *output, const struct notes *notes,
						struct repair_totals *totals);

/* A writer says anew what these records of a pipe or an unfinished file said. */
bool is_description(const struct perf_event_header *header);
/* Sections that speak of the old file's layout, or are in the other byte order, cannot be copied.
 */
void drop_stale_features(struct recording_info *info);
