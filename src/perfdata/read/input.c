#include "perfdata/read/input.h"

#include "perfdata/format/cursor.h"
#include "perfdata/format/swap.h"

#include <errno.h>
#include <poll.h>
#include <zstd.h>

/* Small enough to stay in the CPU's cache, and room for two of the largest records. */
#define QUEUE_SIZE (128 * KIB)

static inline size_t queued(const struct byte_queue *queue)
{
	return queue->end - queue->start;
}

static struct tacho_error *make_room(struct byte_queue *queue)
{
	if (!queue->bytes)
		TRY_ALLOC(queue->bytes = malloc(QUEUE_SIZE));
	memmove(queue->bytes, queue->bytes + queue->start, queued(queue));
	*queue = (struct byte_queue){
		.bytes = queue->bytes, .start = 0, .end = queued(queue), .capacity = QUEUE_SIZE};
	return NULL;
}

/* One read, so that a pipe's records are passed on as they come. *got is 0 at the end. */
static struct tacho_error *fetch(struct input *input, size_t *got)
{
	struct byte_queue *queue = &input->plain;
	ssize_t size;

	TRY(make_room(queue));
	size_t room = MIN(queue->capacity - queue->end, input->limit - input->offset);
	char *next = queue->bytes + queue->end;
	while ((size = input->seekable ? pread(input->fd, next, room, (off_t)input->offset)
				       : read(input->fd, next, room)) < 0) {
		if (errno == EAGAIN)
			poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, -1);
		else if (errno != EINTR)
			return error_from_errno(errno, "cannot read the recording");
	}
	*got = (size_t)size;
	queue->end += *got;
	input->offset += *got;
	return NULL;
}

static struct tacho_error *unpack(struct input *input)
{
	struct byte_queue *queue = &input->unpacked;

	TRY(make_room(queue));
	if (!input->unpacker)
		TRY_ALLOC(input->unpacker = ZSTD_createDCtx());
	ZSTD_inBuffer from = {input->packed, input->packed_size, 0};
	ZSTD_outBuffer to = {queue->bytes, queue->capacity, queue->end};
	if (ZSTD_isError(ZSTD_decompressStream(input->unpacker, &to, &from)))
		input->damage = "compressed data cannot be unpacked";
	input->packed += from.pos;
	input->packed_size -= from.pos;
	input->unpacker_has_more = input->packed_size || to.pos == to.size;
	queue->end = to.pos;
	return NULL;
}

/* Takes the queue's first record if it is whole; *header is NULL otherwise. */
static inline struct tacho_error *take_record(struct input *input, struct byte_queue *queue,
					      const struct recording_info *info,
					      const struct perf_event_header **header)
{
	struct perf_event_header peeked;

	*header = NULL;
	if (queued(queue) < sizeof(peeked))
		return NULL;
	const char *bytes = queue->bytes + queue->start;
	memcpy(&peeked, bytes, sizeof(peeked));
	if (UNLIKELY(info->swapped))
		swap_header(&peeked);
	if (UNLIKELY(peeked.size < sizeof(peeked))) {
		input->damage = "a record has an impossible size";
		return NULL;
	}
	if (peeked.size > queued(queue))
		return NULL;
	queue->start += peeked.size;
	if (UNLIKELY(info->swapped || (uintptr_t)bytes % 8)) {
		if (!input->scratch)
			TRY_ALLOC(input->scratch = malloc(RECORD_SIZE_LIMIT));
		bytes = memcpy(input->scratch, bytes, peeked.size);
		*input->scratch = peeked;
		if (info->swapped)
			swap_record(info, input->scratch);
	}
	*header = (const struct perf_event_header *)bytes;
	return NULL;
}

/* The record and its payload share one buffer, which grows only as bytes really arrive. */
static struct tacho_error *take_payload(struct input *input, struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);
	uint64_t left = header->type == RECORD_AUXTRACE ? cursor_u64(&body) : cursor_u32(&body);
	size_t start = align_up(header->size, 8), got = 1;

	/* Android's simpleperf counts the formats in the record's own size. */
	if (header->type == RECORD_HEADER_TRACING_DATA && cursor_left(&body) > sizeof(uint32_t)) {
		record->payload = body.next;
		record->payload_size = MIN(left, cursor_left(&body));
		return NULL;
	}
	input->payload.count = 0;
	TRY(VEC_EXTEND_TO(&input->payload, start));
	memcpy(input->payload.items, header, header->size);
	while (left && got) {
		size_t size = MIN(left, queued(&input->plain));

		TRY(VEC_RESERVE(&input->payload, size));
		memcpy(input->payload.items + input->payload.count,
		       input->plain.bytes + input->plain.start, size);
		input->payload.count += size;
		input->plain.start += size;
		if ((left -= size))
			TRY(fetch(input, &got));
	}
	if (left)
		input->damage = "the last record is incomplete";
	record->header = left ? NULL : (const struct perf_event_header *)input->payload.items;
	record->payload = input->payload.items + start;
	record->payload_size = input->payload.count - start;
	return NULL;
}

static void start_unpacking(struct input *input, const struct perf_event_header *header)
{
	struct cursor body = record_body(header);
	uint64_t size = header->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : UINT64_MAX;

	input->compressed[header->type == RECORD_COMPRESSED2]++;
	input->packed = body.next;
	input->packed_size = MIN(size, cursor_left(&body));
	input->unpacker_has_more = true;
}

/* Unpacked records may need the scratch buffer while this one is still being unpacked. */
static struct tacho_error *set_aside(struct input *input, const struct perf_event_header **header)
{
	TRY(VEC_EXTEND_TO(&input->payload, (*header)->size));
	*header = memcpy(input->payload.items, *header, (*header)->size);
	return NULL;
}

struct tacho_error *input_next(struct input *input, const struct recording_info *info,
			       struct record *record)
{
	*record = (struct record){0};
	for (size_t got = 1; !input->damage;) {
		TRY(take_record(input, &input->unpacked, info, &record->header));
		if (record->header || input->damage)
			return NULL;
		if (input->unpacker_has_more) {
			TRY(unpack(input));
			continue;
		}
		TRY(take_record(input, &input->plain, info, &record->header));
		if (!record->header) {
			TRY(fetch(input, &got));
			if (got)
				continue;
			if (!input->damage && (queued(&input->plain) || queued(&input->unpacked)))
				input->damage = "the last record is incomplete";
			return NULL;
		}
		uint32_t type = record->header->type;
		if (type == RECORD_AUXTRACE || type == RECORD_HEADER_TRACING_DATA)
			TRY(take_payload(input, record));
		if (record->header)
			input->record_offset = input->offset - queued(&input->plain);
		if (type != RECORD_COMPRESSED && type != RECORD_COMPRESSED2)
			return NULL;
		TRY(set_aside(input, &record->header));
		start_unpacking(input, TAKE(record->header));
	}
	return NULL;
}

void input_free(struct input *input)
{
	free(input->plain.bytes);
	free(input->unpacked.bytes);
	free(input->scratch);
	VEC_FREE(&input->payload);
	ZSTD_freeDCtx(input->unpacker);
}
