/*
 * The folder of 'perf record --threads': `data` has the header and the first records, and `data.N`
 * those of each ring, with no rounds marked. With --kcore there is only the first.
 */
#pragma once

#include "perfdata/read/input.h"

#define PERF_FOLDER_HEADER "data"

struct ring_file {
	struct input input;
	uint64_t last_time;
	bool has_ended;
};

/* All zeros is none. */
struct ring_files {
	VEC(struct ring_file) files;
	struct ring_file *current; /* NULL between turns */
	size_t left_in_turn;
	uint64_t size, bytes_read;
	uint64_t whole_until; /* every file has been read up to this time */
	const char *damage;   /* as in struct input */
};

bool is_perfs_folder(const char *path);

MUST_CHECK struct tacho_error *ring_files_open(struct ring_files *rings, const char *folder);
/* As input_next. The files take turns, and the one that is furthest behind comes next. */
MUST_CHECK struct tacho_error *
ring_files_next(struct ring_files *rings, const struct recording_info *info, struct record *record);
void ring_files_free(struct ring_files *rings);
