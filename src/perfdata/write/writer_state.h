/* What the writer shares with its two formats. */
#pragma once

#include "base/relay.h"
#include "perfdata/write/destination.h"
#include "perfdata/write/encode.h"
#include "perfdata/write/writer.h"

/* Whole records on their way into a file. */
struct file_batch {
	struct out records;
	uint64_t offset;
	int failure;
};

struct writer {
	const struct recording_info *info;
	struct writer_options options;
	struct destination destination;
	struct compressor *compressor; /* NULL without compression */
	struct out unpacked;           /* kernel records that wait for the compressor */
	struct out pending;            /* whole records, as they will be written at `end` */
	uint64_t end;

	/* The file format only. */
	struct file_header header;
	struct file_section sections[FEATURE_LIMIT];
	VEC(struct file_section) aux_index; /* where the AUXTRACE records are */
	struct relay relay;                 /* which has the rest while it writes */
	struct file_batch batch;
	uint64_t checkpoint; /* where the record that ends the data is */
};

/* Appends a feature's body to `out`, or returns false if the recording lacks it. */
bool writer_encode_feature(const struct writer *writer, enum feature feature, struct out *out);

/* The records that give the events' units and scales, and with `names` their names. */
void encode_event_updates(struct out *out, const struct recording_info *info, bool names);

/* Each leaves the start of a pipe, or of a file, in `pending`. */
MUST_CHECK struct tacho_error *pipe_format_begin(struct writer *writer);
void file_format_begin(struct writer *writer);

/* Makes what is pending the batch, and moves `end` past it. */
void file_format_take_batch(struct writer *writer);
/* Sets the batch's `failure` to 0 or an errno. */
void file_format_write_batch(struct writer *writer);
/* Writes what is pending, and returns 0 or an errno. */
int file_format_finish(struct writer *writer);
