#include "sample/trace_buffer.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/trace_instance.h"
#include "perfdata/write/encode.h"

#include <errno.h>
#include <stdio.h>
#include <traceevent/kbuffer.h>

#define LARGEST_BUFFER (32 * MIB)
#define ALL_BUFFERS (512 * MIB)

/* Each pass lists the threads that were started during the one before. */
enum { ATTACH_PASS_LIMIT = 16 };

struct cpu_buffer {
	int cpu, fd;
	void *page;
	struct kbuffer *cursor; /* at the page's next hit, if `has_page` */
	bool has_page, follows_loss;
	uint64_t lost;
};

/* What every tracepoint's data starts with. */
struct common_fields {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t tid;
};

struct hit_sample {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint32_t raw_size;
	char raw[];
};

struct trace_buffer {
	struct trace_instance instance;
	VEC(struct cpu_buffer) cpus;
	VEC(const struct recorded_event *) event_by_type;
	const struct recorded_event *first_event;
	struct map pid_by_tid;
	uint64_t counts_from;
	struct hit_sample *sample; /* with room for a page */
};

static struct tacho_error *open_cpu(struct trace_buffer *buffer, int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%d/trace_pipe_raw", cpu);
	TRY(VEC_PUSH(&buffer->cpus, (struct cpu_buffer){.cpu = cpu, .fd = -1}));
	struct cpu_buffer *own = &buffer->cpus.items[buffer->cpus.count - 1];

	if ((own->fd = openat(buffer->instance.folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) <
	    0)
		return error_from_errno(errno, "cannot open %s/%s", buffer->instance.path, path);
	TRY_ALLOC(own->page = malloc((size_t)getpagesize()));
	TRY_ALLOC(own->cursor =
			  kbuffer_alloc(KBUFFER_LSIZE_8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
								 ? KBUFFER_ENDIAN_BIG
								 : KBUFFER_ENDIAN_LITTLE));
	return NULL;
}

struct tacho_error *trace_buffer_open(struct machine *machine, size_t pages,
				      struct trace_buffer **buffer)
{
	AUTO(trace_buffer_close_p) struct trace_buffer *made = calloc(1, sizeof(*made));
	struct cpu_list cpus;
	char kib[32];

	TRY_ALLOC(made);
	TRY(machine_online_cpus(machine, &cpus));
	/* A 32-bit program cannot tell how wide the kernel's words are. */
	TRY(sizeof(long) == 8 ? trace_instance_open(machine, &made->instance) : NULL);
	if (!made->instance.path)
		return NULL;
	snprintf(kib, sizeof(kib), "%zu",
		 (pages ? pages * (size_t)getpagesize()
			: MIN(LARGEST_BUFFER, ALL_BUFFERS / cpus.count)) /
			 KIB);
	TRY(trace_instance_write(&made->instance, "tracing_on", "0"));
	TRY(trace_instance_write(&made->instance, "trace_clock", "mono"));
	/* Only then does a page say that hits before it are lost. */
	TRY(trace_instance_write(&made->instance, "options/overwrite", "1"));
	TRY(trace_instance_write(&made->instance, "buffer_size_kb", kib));
	for (size_t i = 0; i < cpus.count; i++)
		TRY(open_cpu(made, cpus.items[i]));
	TRY_ALLOC(made->sample = malloc(sizeof(*made->sample) + (size_t)getpagesize()));
	*buffer = TAKE(made);
	return NULL;
}

void trace_buffer_close(struct trace_buffer *buffer)
{
	if (!buffer)
		return;
	VEC_FOREACH(cpu, &buffer->cpus) {
		close_fd(&cpu->fd);
		free(cpu->page);
		kbuffer_free(cpu->cursor);
	}
	trace_instance_close(&buffer->instance);
	VEC_FREE(&buffer->cpus);
	VEC_FREE(&buffer->event_by_type);
	map_free(&buffer->pid_by_tid);
	free(buffer->sample);
	free(buffer);
}

static struct tacho_error *add_event(struct trace_buffer *buffer, const struct event *event,
				     struct recording_info *info)
{
	struct event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
				  .config = event->attr.config,
				  .sample_period = 1,
				  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						 PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
				  .sample_id_all = 1};
	int system_length = (int)strcspn(event->name, ":");
	struct recorded_event *recorded;
	char filter[256];

	TRY(recording_info_add_event(info, &attr, event->name, &recorded));
	TRY(VEC_EXTEND_TO(&buffer->event_by_type, (size_t)(uint16_t)attr.config + 1));
	buffer->first_event = buffer->event_by_type.items[(uint16_t)attr.config] = recorded;
	snprintf(filter, sizeof(filter), "events/%.*s/%s/filter", system_length, event->name,
		 event->name + system_length + 1);
	TRY(event->filter ? trace_instance_write(&buffer->instance, filter, event->filter) : NULL);
	return trace_instance_write(&buffer->instance, "set_event", event->name);
}

static struct tacho_error *follow_threads(struct trace_buffer *buffer, struct target *target)
{
	for (size_t pass = 0, next = 0; pass < ATTACH_PASS_LIMIT && next < target->threads.count;
	     pass++) {
		AUTO_OUT struct out tids = OUT_MEMORY;

		for (; next < target->threads.count; next++) {
			const struct target_thread *thread = &target->threads.items[next];

			out_printf(&tids, "%d\n", thread->tid);
			TRY(map_put(&buffer->pid_by_tid, (uint32_t)thread->tid,
				    (uint32_t)thread->pid));
		}
		TRY(out_flush(&tids));
		TRY(trace_instance_write(&buffer->instance, "set_event_pid", out_string(&tids)));
		TRY(target_add_new_threads(target));
	}
	return NULL;
}

struct tacho_error *trace_buffer_attach(struct trace_buffer *buffer,
					const struct event_list *events, struct target *target,
					bool inherits, struct recording_info *info)
{
	TRY(trace_instance_write(&buffer->instance, "options/event-fork", inherits ? "1" : "0"));
	TRY(follow_threads(buffer, target));
	VEC_FOREACH(event, &events->events)
		TRY(add_event(buffer, event, info));
	return NULL;
}

struct tacho_error *trace_buffer_start(struct trace_buffer *buffer, bool at_exec)
{
	buffer->counts_from = at_exec ? UINT64_MAX : 0;
	return trace_instance_write(&buffer->instance, "tracing_on", "1");
}

struct tacho_error *trace_buffer_stop(struct trace_buffer *buffer)
{
	return trace_instance_write(&buffer->instance, "tracing_on", "0");
}

struct tacho_error *trace_buffer_learn(struct trace_buffer *buffer, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	if (record->header->type == PERF_RECORD_FORK && record_decode_task(record, &task))
		return map_put(&buffer->pid_by_tid, (uint32_t)task.tid, (uint32_t)task.pid);
	if (record->header->type != PERF_RECORD_COMM || !record_decode_comm(record, &comm))
		return NULL;
	if (comm.exec && record->time)
		buffer->counts_from = MIN(buffer->counts_from, record->time);
	return map_put(&buffer->pid_by_tid, (uint32_t)comm.tid, (uint32_t)comm.pid);
}

/* The page has room for the count only now and then, so that comes from the statistics. */
static struct tacho_error *hand_over_loss(struct trace_buffer *buffer, struct cpu_buffer *cpu,
					  uint64_t time, const struct record_sink *sink)
{
	AUTO_OUT struct out built = OUT_MEMORY;
	char path[64], text[1024];
	uint64_t total = 0;

	snprintf(path, sizeof(path), "per_cpu/cpu%d/stats", cpu->cpu);
	AUTO_CLOSE int fd = openat(buffer->instance.folder, path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read_fully(fd, text, sizeof(text) - 1, -1);

	if (size < 0)
		return error_from_errno(errno, "cannot read %s/%s", buffer->instance.path, path);
	text[size] = '\0';
	if (strstr(text, "\noverrun:"))
		total = strtoull(strstr(text, "\noverrun:") + strlen("\noverrun:"), NULL, 10);
	encode_begin(&built, PERF_RECORD_LOST, 0);
	encode_u64(&built, 0);
	/* The last reading may have taken in this loss too, but a count of 0 would hide it. */
	encode_u64(&built, MAX(total, cpu->lost + 1) - cpu->lost);
	encode_sample_id(&built, &buffer->first_event->attr,
			 &(struct sample){.pid = -1, .tid = -1, .time = time, .cpu = cpu->cpu});
	encode_end(&built, 0);
	TRY(out_flush(&built));
	cpu->lost = MAX(total, cpu->lost + 1);
	cpu->follows_loss = false;
	return sink->add(sink->context, &(struct record){.header = (const void *)built.bytes,
							 .event = buffer->first_event,
							 .time = time});
}

static struct tacho_error *hand_over_hit(struct trace_buffer *buffer, const struct cpu_buffer *cpu,
					 const void *raw, uint64_t time,
					 const struct record_sink *sink)
{
	size_t size = (size_t)kbuffer_event_size(cpu->cursor),
	       whole = align_up(offsetof(struct hit_sample, raw) + size, 8);
	struct hit_sample *sample = buffer->sample;
	struct common_fields common;

	if (size < sizeof(common) || size > (size_t)getpagesize() || time < buffer->counts_from)
		return NULL;
	memcpy(&common, raw, sizeof(common));
	const struct recorded_event *event = common.type < buffer->event_by_type.count
						     ? buffer->event_by_type.items[common.type]
						     : NULL;
	const uint32_t *pid = map_find(&buffer->pid_by_tid, (uint32_t)common.tid);

	*sample = (struct hit_sample){.header = {.type = PERF_RECORD_SAMPLE,
						 .misc = PERF_RECORD_MISC_KERNEL,
						 .size = (uint16_t)whole},
				      .pid = pid ? (int32_t)*pid : common.tid,
				      .tid = common.tid,
				      .time = time,
				      .cpu = (uint32_t)cpu->cpu,
				      .raw_size = (uint32_t)size};
	memcpy((char *)sample + offsetof(struct hit_sample, raw), raw, size);
	return event ? sink->add(sink->context, &(struct record){.header = &sample->header,
								 .event = event,
								 .time = time})
		     : NULL;
}

static struct tacho_error *read_cpu(struct trace_buffer *buffer, struct cpu_buffer *cpu,
				    uint64_t until, const struct record_sink *sink)
{
	for (unsigned long long time;;) {
		for (const void *raw = cpu->has_page ? kbuffer_read_event(cpu->cursor, &time)
						     : NULL;
		     raw; raw = kbuffer_next_event(cpu->cursor, &time)) {
			if (time >= until)
				return NULL;
			TRY(cpu->follows_loss ? hand_over_loss(buffer, cpu, time, sink) : NULL);
			TRY(hand_over_hit(buffer, cpu, raw, time, sink));
		}
		ssize_t size = read(cpu->fd, cpu->page, (size_t)getpagesize());

		if (size < 0 && errno != EAGAIN && errno != EINTR)
			return error_from_errno(errno, "cannot read the kernel's trace buffer");
		if (!(cpu->has_page =
			      size > 0 && kbuffer_load_subbuffer(cpu->cursor, cpu->page) == 0))
			return NULL;
		cpu->follows_loss |= kbuffer_missed_events(cpu->cursor) != 0;
	}
}

struct tacho_error *trace_buffer_read(struct trace_buffer *buffer, uint64_t until,
				      const struct record_sink *sink)
{
	VEC_FOREACH(cpu, &buffer->cpus)
		TRY(read_cpu(buffer, cpu, until, sink));
	return NULL;
}
