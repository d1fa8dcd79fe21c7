/* Reads a perf.data file or pipe, whoever wrote it and however it ends. */
#pragma once

#include "perfdata/format/record.h"

#include <time.h>

struct reader;

struct reader_options {
	bool file_order;           /* false: kernel records come sorted by time */
	const struct notes *notes; /* told of damage and of a file that is cut short */
	const char *const
		*more_paths; /* NULL-terminated, to read as one with the first; may be NULL */
	const char *times;   /* as --time takes them: what the caller needs; NULL: everything */
};

/*
 * A path of "-" is standard input, and a folder is read as one recording. A pipe's leading
 * attributes and features are read at once.
 */
MUST_CHECK struct tacho_error *reader_open(const char *path, const struct reader_options *options,
					   struct reader **reader);
/* The same for a descriptor, which stays the caller's. */
MUST_CHECK struct tacho_error *reader_open_fd(int fd, const char *name,
					      const struct reader_options *options,
					      struct reader **reader);
void reader_close(struct reader *reader);
DEFINE_AUTO(struct reader, reader_close)

/* Owned by the reader. Records such as HEADER_ATTR, EVENT_UPDATE and HEADER_BUILD_ID add to it. */
struct recording_info *reader_info(struct reader *reader);

/*
 * The next record, valid until the next call; its header is NULL at the end. Compressed records
 * are unpacked and never returned themselves.
 */
MUST_CHECK struct tacho_error *reader_next(struct reader *reader, struct record *record);

/* As order_hold, for the records that were put in order, where reader_holds() says so. */
void reader_hold(struct reader *reader, bool holds);
bool reader_holds(const struct reader *reader);

struct reader_progress {
	uint64_t data_offset, data_size; /* the size is 0 for a pipe */
	uint64_t bytes_read;
	uint64_t damaged_records; /* skipped because they are too short or name no event */
	uint64_t compressed[2];   /* records of the older and the newer kind; in file order only */
	uint64_t late_records;    /* delivered after a later one */
	const char *path;         /* of the file, or of the newest; NULL for a descriptor */
	const char *perfs_folder; /* that has the file; may be NULL */
	time_t modified;          /* 0: unknown */
	bool is_pipe;
	bool cut_short; /* the file is not a finished recording */
};

const struct reader_progress *reader_progress(const struct reader *reader);
