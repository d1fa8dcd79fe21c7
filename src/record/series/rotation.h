/* When a recorder starts a new file, and which of the finished ones stay. */
#pragma once

#include "record/recorder.h"
#include "record/series/flight_folder.h"
#include "record/series/segment_command.h"

/* The caller can always switch; the limits are 0 if they do not. */
struct rotation_options {
	bool enabled;
	uint64_t size, period, files_kept;
	struct keep_limit keep; /* makes it a flight recorder */
	const char *command;    /* for each finished file; may be NULL */
};

/* From "signal", a size or a time. */
MUST_CHECK struct tacho_error *rotation_parse(const char *text, struct rotation_options *options);

static inline bool rotation_keeps_folder(const struct rotation_options *options)
{
	return options->keep.time || options->keep.size;
}

/* All zeros is a closed one. Times are nanoseconds since the recording began. */
struct rotation {
	struct rotation_options options;
	struct recorder *recorder; /* the caller sets it once it has started */
	uint64_t switched_at, size_at_start;
	size_t finished_files;
	VEC(char *) files; /* the finished ones that `files_kept` may yet remove */
	struct flight_folder folder;
	struct segment_command command;
};

/* Before the recorder is opened: for a flight recorder, it leads the options into the folder. */
MUST_CHECK struct tacho_error *rotation_open(struct rotation *rotation,
					     const struct rotation_options *options,
					     const struct notes *notes,
					     struct recorder_options *recorder);
void rotation_close(struct rotation *rotation);
/* UINT64_MAX if time does not switch files. */
uint64_t rotation_deadline(const struct rotation *rotation);
bool rotation_is_due(const struct rotation *rotation, uint64_t now);
/* Finishes the file and starts the next. `began` is the recording's start, as clock_now gave it. */
MUST_CHECK struct tacho_error *rotation_switch(struct rotation *rotation, uint64_t began);
/* Stops the recorder, and finishes the last file. */
MUST_CHECK struct tacho_error *rotation_finish(struct rotation *rotation);
