/* Splits a recording's data into whole, aligned records, unpacking compressed ones. */
#pragma once

#include "perfdata/record.h"

struct byte_queue {
	char *bytes;
	size_t start, end, capacity;
};

/* Set the first four fields, and zero the rest. */
struct input {
	int fd;
	bool seekable;
	uint64_t offset, limit; /* of the next byte to fetch, and of the end of the data */
	uint64_t record_offset; /* where the last whole record ended */
	const char *damage;     /* why the data ended early, or NULL */
	struct byte_queue plain, unpacked;
	struct ZSTD_DCtx_s *unpacker;
	const char *packed; /* the rest of a compressed record */
	size_t packed_size;
	bool unpacker_has_more;
	struct perf_event_header *scratch;
	VEC(char) payload;
};

/* Sets only the record's header and payload; the header is NULL at the end. */
MUST_CHECK struct tacho_error *input_next(struct input *input, const struct recording_info *info,
					  struct record *record);
void input_free(struct input *input);
