/* A live stream that a test feeds with records of its own. */
#pragma once

#include "check.h"

#include <sys/mman.h>

#include "perfdata/write/encode.h"
#include "stream/stream.h"

enum { PID = 100 };

struct made_stream {
	struct recording_info info;
	struct recorded_event *event;
	struct stream *stream;
	struct out bytes;
};

static inline void made_stream_open(struct made_stream *made, struct filter_options filter)
{
	struct event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				  .sample_id_all = 1,
				  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						 PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
						 PERF_SAMPLE_CALLCHAIN};

	*made = (struct made_stream){.bytes = OUT_MEMORY};
	assert_ok(recording_info_add_event(&made->info, &attr, "clock", &made->event));
	assert_ok(stream_open_live(&made->info, &(struct stream_options){.filter = filter},
				   &made->stream));
}

static inline void made_stream_close(struct made_stream *made)
{
	stream_close(made->stream);
	recording_info_free(&made->info);
	out_free(&made->bytes);
}

static inline void begin_record(struct made_stream *made, uint32_t type)
{
	made->bytes.length = 0;
	encode_begin(&made->bytes, type, PERF_RECORD_MISC_USER);
}

/* A record other than a sample gets its thread and time here. */
static inline void end_record(struct made_stream *made, int32_t tid, uint64_t time)
{
	struct record record;

	if (((struct perf_event_header *)made->bytes.bytes)->type != PERF_RECORD_SAMPLE)
		encode_sample_id(&made->bytes, &made->event->attr,
				 &(struct sample){.pid = PID, .tid = tid, .time = time});
	encode_end(&made->bytes, 0);
	require(record_identify(&made->info, (struct perf_event_header *)made->bytes.bytes,
				&record));
	assert_ok(stream_add(made->stream, &record));
}

static inline void add_name(struct made_stream *made, uint64_t time, int32_t tid, const char *name)
{
	begin_record(made, PERF_RECORD_COMM);
	encode_u32(&made->bytes, PID);
	encode_u32(&made->bytes, (uint32_t)tid);
	encode_name(&made->bytes, 0, name);
	end_record(made, tid, time);
}

/* 4 KiB of a file that does not exist. */
static inline void add_mapping(struct made_stream *made, uint64_t time, uint64_t start,
			       const char *path)
{
	begin_record(made, PERF_RECORD_MMAP);
	encode_u32(&made->bytes, PID);
	encode_u32(&made->bytes, PID);
	encode_u64(&made->bytes, start);
	encode_u64(&made->bytes, 4 * KIB);
	encode_u64(&made->bytes, 0);
	encode_name(&made->bytes, 0, path);
	end_record(made, PID, time);
}

/* The stack is leaf first, and ends with 0. */
static inline void add_sample(struct made_stream *made, uint64_t time, int32_t tid, uint64_t period,
			      const uint64_t *stack)
{
	size_t depth = 0;

	while (stack[depth])
		depth++;
	begin_record(made, PERF_RECORD_SAMPLE);
	encode_u64(&made->bytes, stack[0]);
	encode_u32(&made->bytes, PID);
	encode_u32(&made->bytes, (uint32_t)tid);
	encode_u64(&made->bytes, time);
	encode_u64(&made->bytes, period);
	encode_u64(&made->bytes, depth + 1);
	encode_u64(&made->bytes, PERF_CONTEXT_USER);
	out_bytes(&made->bytes, stack, depth * sizeof(*stack));
	end_record(made, tid, time);
}
