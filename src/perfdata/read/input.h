/* Splits a recording's data into whole, aligned records, unpacking compressed ones. */
#pragma once

#include "perfdata/format/record.h"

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
	uint64_t compressed[2]; /* as in struct reader_progress */
	struct perf_event_header *scratch;
	VEC(char) payload;
};

/* Sets only the record's header and payload; the header is NULL at the end. */
MUST_CHECK struct tacho_error *input_next(struct input *input, const struct recording_info *info,
					  struct record *record);

/* The next record if it is the kernel's and lies ready in the buffer; else NULL: use input_next. */
static inline const struct perf_event_header *input_next_ready(struct input *input,
							       const struct recording_info *info)
{
	struct byte_queue *queue = &input->plain;

	if (queue->end - queue->start < sizeof(struct perf_event_header) || queue->start % 8 ||
	    input->unpacker || input->unpacker_has_more || input->damage || info->swapped)
		return NULL;
	const struct perf_event_header *header = (const void *)(queue->bytes + queue->start);

	if (header->type >= RECORD_HEADER_ATTR || header->size < sizeof(*header) ||
	    header->size > queue->end - queue->start)
		return NULL;
	queue->start += header->size;
	input->record_offset = input->offset - (queue->end - queue->start);
	return header;
}

void input_free(struct input *input);
