/* The folder of a flight recorder, which keeps only its newest segments. */
#pragma once

#include "base/error.h"

/* One of the two is set. */
struct keep_limit {
	uint64_t time, size;
};

/* From a time such as "10m", or a size such as "500M". */
MUST_CHECK struct tacho_error *keep_limit_parse(const char *text, struct keep_limit *limit);

/* All zeros is none. */
struct flight_folder {
	const char *path;
	struct keep_limit limit;
	int lock;
	char *segment; /* the path of the newest */
};

/* Makes the folder if need be, keeps other recorders out, and names the first segment. */
MUST_CHECK struct tacho_error *flight_folder_open(struct flight_folder *folder, const char *path,
						  struct keep_limit limit);
MUST_CHECK struct tacho_error *flight_folder_name_segment(struct flight_folder *folder);
/* Removes the oldest segments, and leaves `room` bytes of a limit of size free. */
MUST_CHECK struct tacho_error *flight_folder_trim(const struct flight_folder *folder,
						  uint64_t room);
void flight_folder_close(struct flight_folder *folder);
