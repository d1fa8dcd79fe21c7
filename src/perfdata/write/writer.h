/*
 * Writes a perf.data file or pipe. A file is a valid recording after every system call, so a kill
 * or a full disk costs only what was not yet flushed.
 */
#pragma once

#include "perfdata/format/record.h"

struct writer;

struct writer_options {
	int compression_level; /* 0: none */
	/* A file that is replaced keeps this after its name, as ".old". NULL: it is not kept. */
	const char *backup_suffix;
};

/*
 * Writes the events and what `info` knows of the machine. A feature whose bytes are present in
 * info->features is written as it stands: set `present` alone for a flag such as FEATURE_STAT.
 * The info and the path must outlive the writer.
 *
 * A path of "-" is standard output, which like a FIFO or a device gets the pipe format. A file is
 * created with mode 0600, and takes its name only in writer_publish or writer_finish.
 */
MUST_CHECK struct tacho_error *writer_open(const char *path, const struct recording_info *info,
					   const struct writer_options *options,
					   struct writer **writer);
/* A file that was never published is removed. */
void writer_close(struct writer *writer);
DEFINE_AUTO(struct writer, writer_close)

/* Gives the file its name. Until then, earlier files are untouched. */
MUST_CHECK struct tacho_error *writer_publish(struct writer *writer);

/* As destination_find and destination_move. */
MUST_CHECK struct tacho_error *writer_find_file(const struct writer *writer, char **path);
MUST_CHECK struct tacho_error *writer_move_file(const struct writer *writer, const char *path);

/* Adds a record of header->size bytes, a multiple of eight. A failure may be an earlier one's. */
MUST_CHECK struct tacho_error *writer_add(struct writer *writer,
					  const struct perf_event_header *header);
/* The same for a record that may have a payload. */
MUST_CHECK struct tacho_error *writer_add_record(struct writer *writer,
						 const struct record *record);
/* Makes all that was added part of the file. After a failure, the writer can only be closed. */
MUST_CHECK struct tacho_error *writer_flush(struct writer *writer);
/* Flushes, adds the info's build IDs and sample times as they are now, and publishes. */
MUST_CHECK struct tacho_error *writer_finish(struct writer *writer);

/* The bytes written and those that wait for a flush, but not those that wait to be compressed. */
uint64_t writer_size(const struct writer *writer);
bool writer_is_pipe(const struct writer *writer);
