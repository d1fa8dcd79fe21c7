/* When a recorder starts a new file, and which of the finished ones stay. */
#pragma once

#include "record/recorder.h"

/* The caller can always switch; the limits are 0 if they do not. */
struct rotation_options {
	bool enabled;
	uint64_t size, period, files_kept;
};

/* From "signal", a size or a time. */
MUST_CHECK struct tacho_error *rotation_parse(const char *text, struct rotation_options *options);

/* Set the first two, and zero the rest. Times are nanoseconds since the recording began. */
struct rotation {
	struct rotation_options options;
	struct recorder *recorder;
	uint64_t switched_at, size_at_start;
	string_vec files; /* that are finished */
	struct arena arena;
};

void rotation_free(struct rotation *rotation);
/* UINT64_MAX if time does not switch files. */
uint64_t rotation_deadline(const struct rotation *rotation);
bool rotation_is_due(const struct rotation *rotation, uint64_t now);
/* Finishes the file and starts the next. `began` is the recording's start, as clock_now gave it. */
MUST_CHECK struct tacho_error *rotation_switch(struct rotation *rotation, uint64_t began);
/* Stops the recorder, and finishes the last file. */
MUST_CHECK struct tacho_error *rotation_finish(struct rotation *rotation);
