/* The files that a folder or several paths stand for, and which of them a range of time needs. */
#pragma once

#include "perfdata/read/reader.h"

struct recording_part {
	const char *path;
	uint64_t named_start; /* on the wall clock, if it is a flight recorder's segment; else 0 */
	bool is_in_folder;
	bool is_being_written;
	/* From its header, once that is read. */
	uint64_t first_sample_time, last_sample_time, wall_clock_ns, sample_clock_ns;
	uint64_t data_size;
	uint64_t shift; /* takes its times to the clock of the whole */
};

/* All zeros is an empty list. */
struct recording_parts {
	VEC(struct recording_part) list;
	uint64_t wall_end; /* of the last sample of all, if some were left out; else 0 */
	uint64_t wall_clock_ns,
		sample_clock_ns; /* the clock that --time's seconds are on; else 0 */
	struct arena arena;
};

/* Whether it is a folder of recordings, and not one of 'perf record --threads' or --kcore. */
bool is_folder_of_recordings(const char *path);
/* Whether it is a regular file that starts as a recording does. */
bool file_is_recording(const char *path);

MUST_CHECK struct tacho_error *parts_add(struct recording_parts *parts, const char *path);
/* Leaves out the segments whose names show that no range of --time needs them. */
MUST_CHECK struct tacho_error *parts_choose(struct recording_parts *parts, const char *times);
void parts_free(struct recording_parts *parts);

/* The time of the last sample, for which an unfinished file is read through; 0 if there is none. */
MUST_CHECK struct tacho_error *find_last_sample(const char *path, uint64_t *time);

/* How far the wall clock and the samples' clock may run apart in that much time. */
static inline uint64_t clock_drift(uint64_t time)
{
	return time / 5000;
}
