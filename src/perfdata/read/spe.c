#include "perfdata/read/spe.h"

#include "base/text.h"
#include "perfdata/decode/spe_packets.h"

#include <inttypes.h>

enum { AUXTRACE_OF_SPE = 4, INFO_VERSION_WITH_CPUS = 2, WORDS_OF_FIRST_VERSION = 2, UNKNOWN = -1 };

#define OTHER_FIELDS                                                             \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT)
#define MEMORY_FIELDS \
	(OTHER_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

enum { MOST_LATER_WORDS = 6 };

struct spe_sample {
	struct perf_event_header header;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time;
	uint64_t later[MOST_LATER_WORDS];
};

static struct cursor body_of(const struct record *record)
{
	return cursor_over(record->header + 1, record->header->size - sizeof(*record->header),
			   false);
}

static void take_clock(struct spe *spe, struct cursor *body)
{
	struct spe_clock clock = {.shift = cursor_u64(body)};
	uint8_t has_zero_and_wraps[2] = {1, 0};

	clock.multiplier = cursor_u64(body);
	clock.zero = cursor_u64(body);
	clock.known = !body->overrun && clock.shift < 64 && clock.multiplier;
	clock.cycles = cursor_u64(body);
	clock.mask = cursor_u64(body);
	cursor_copy(body, has_zero_and_wraps, sizeof(has_zero_and_wraps));
	clock.known &= has_zero_and_wraps[0] != 0;
	clock.wraps = has_zero_and_wraps[1];
	spe->clock = clock;
}

/* The formula is that of perf_event_mmap_page. */
static uint64_t time_of(const struct spe_clock *clock, uint64_t cycles)
{
	if (clock->wraps)
		cycles = clock->cycles + ((cycles - clock->cycles) & clock->mask);
	uint64_t whole = cycles >> clock->shift, rest = cycles - (whole << clock->shift);
	return clock->zero + whole * clock->multiplier + (rest * clock->multiplier >> clock->shift);
}

/* The first version has only the PMU's type and a flag; the second lists each CPU's MIDR. */
static struct tacho_error *take_cpus(struct spe *spe, struct cursor *body, uint64_t *pmu_type)
{
	struct cursor header = *body;

	if (cursor_left(body) <= WORDS_OF_FIRST_VERSION * sizeof(uint64_t) ||
	    cursor_u64(&header) != INFO_VERSION_WITH_CPUS) {
		*pmu_type = cursor_u64(body);
		return NULL;
	}
	cursor_take(body, cursor_u64(&header), sizeof(uint64_t));
	*pmu_type = cursor_u64(&header);
	for (uint64_t count = cursor_u64(&header); count && !body->overrun; count--) {
		cursor_u64(body);
		uint64_t cpu = cursor_u64(body), word_count = cursor_u64(body);
		const void *words = cursor_take(body, word_count, sizeof(uint64_t));
		uint64_t midr;

		if (!words || !word_count)
			continue;
		memcpy(&midr, words, sizeof(midr));
		TRY(map_put(&spe->midr_by_cpu, cpu, (uint32_t)midr));
	}
	return NULL;
}

static struct tacho_error *add_events(struct spe *spe, struct recording_info *info,
				      uint64_t pmu_type)
{
	struct event_attr attr = {.type = (uint32_t)pmu_type, .size = sizeof(attr)};
	struct recorded_event *memory, *other;

	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.type == pmu_type && !(*event)->attr.freq)
			attr.sample_period = (*event)->attr.sample_period;
	spe->period = attr.sample_period = MAX(attr.sample_period, 1);
	if (info->cpuid)
		parse_u64(info->cpuid, &spe->usual_midr);
	TRY_ALLOC(spe->placed = arena_alloc(&info->arena, sizeof(*spe->placed)));
	attr.sample_type = MEMORY_FIELDS;
	TRY(recording_info_add_event(info, &attr, "memory", &memory));
	attr.sample_type = OTHER_FIELDS;
	TRY(recording_info_add_event(info, &attr, "other-operations", &other));
	spe->memory = memory;
	spe->other = other;
	return NULL;
}

struct tacho_error *spe_describe(struct spe *spe, struct recording_info *info,
				 const struct record *record)
{
	struct cursor body = body_of(record);
	uint64_t pmu_type;

	if (record->header->type == RECORD_TIME_CONV)
		take_clock(spe, &body);
	if (record->header->type != RECORD_AUXTRACE_INFO || spe_is_active(spe) ||
	    !info->events.count || cursor_u32(&body) != AUXTRACE_OF_SPE)
		return NULL;
	cursor_u32(&body);
	TRY(take_cpus(spe, &body, &pmu_type));
	return add_events(spe, info, pmu_type);
}

static uint64_t cpu_word(int32_t cpu)
{
	int32_t halves[2] = {cpu, 0};
	uint64_t word;

	memcpy(&word, halves, sizeof(word));
	return word;
}

static struct tacho_error *add_sample(const struct spe *spe, const struct spe_record *operation,
				      int32_t tid, int32_t cpu, struct order *order)
{
	const uint32_t *midr = map_find(&spe->midr_by_cpu, (uint64_t)cpu);
	struct spe_sample sample = {
		.header = {PERF_RECORD_SAMPLE,
			   (operation->exception_level ? PERF_RECORD_MISC_KERNEL
						       : PERF_RECORD_MISC_USER) |
				   PERF_RECORD_MISC_EXACT_IP},
		.ip = operation->pc,
		.pid = UNKNOWN,
		.tid = operation->has_context ? (int32_t)operation->context : tid,
		/* Without a timestamp, all that is known is that it came before the trace was read.
		 */
		.time = operation->timestamp && spe->clock.known
				? time_of(&spe->clock, operation->timestamp)
				: spe->latest_time,
	};
	uint64_t *word = sample.later;

	if (operation->access)
		*word++ = operation->address;
	*word++ = cpu_word(cpu);
	*word++ = spe->period;
	*word++ = operation->latency;
	if (operation->access) {
		*word++ = spe_data_source(operation, midr ? *midr : spe->usual_midr);
		*word++ = operation->physical_address;
	}
	sample.header.size = (uint16_t)((char *)word - (char *)&sample);
	return order_add(order,
			 &(struct record){.header = &sample.header,
					  .event = operation->access ? spe->memory : spe->other,
					  .time = sample.time});
}

struct tacho_error *spe_unpack(struct spe *spe, struct record *record, struct order *order)
{
	enum { BYTES_BEFORE_THREAD = 28 };
	struct cursor body = body_of(record);
	struct spe_record operation;

	if (record->header->type != RECORD_AUXTRACE || !record->payload)
		return NULL;
	cursor_take(&body, BYTES_BEFORE_THREAD, 1);
	int32_t tid = (int32_t)cursor_u32(&body), cpu = (int32_t)cursor_u32(&body);
	struct cursor trace = cursor_over(record->payload, record->payload_size, false);

	/* A CPU's buffer names the first thread that was traced there, not the one that ran. */
	while (spe_next_record(&trace, &operation, &spe->broken))
		TRY(add_sample(spe, &operation, cpu == UNKNOWN ? tid : UNKNOWN, cpu, order));
	if (cpu != UNKNOWN && !map_find(&spe->thread_by_cpu, (uint32_t)cpu))
		TRY(map_put(&spe->thread_by_cpu, (uint32_t)cpu, (uint32_t)tid));
	record->payload_size = 0;
	return NULL;
}

static struct tacho_error *learn_process(struct spe *spe, int32_t pid, int32_t tid)
{
	return pid == UNKNOWN ? NULL
			      : map_put(&spe->process_by_thread, (uint32_t)tid, (uint32_t)pid);
}

/* The record's body starts with the task that runs next, or else its sample_id has the one that
 * does. */
static struct tacho_error *learn_running(struct spe *spe, const struct record *record, bool in_body)
{
	struct cursor body = body_of(record);
	struct sample where;

	if (!record_decode_sample(record, &where))
		return NULL;
	if (in_body) {
		where.pid = (int32_t)cursor_u32(&body);
		where.tid = (int32_t)cursor_u32(&body);
	}
	TRY(learn_process(spe, where.pid, where.tid));
	return map_put(&spe->thread_by_cpu, (uint32_t)where.cpu, (uint32_t)where.tid);
}

static void give_thread(struct spe *spe, struct record *record)
{
	struct spe_sample *sample = memcpy(spe->placed, record->header, record->header->size);
	int32_t cpu;

	memcpy(&cpu, &sample->later[record->event == spe->memory], sizeof(cpu));
	const uint32_t *running = map_find(&spe->thread_by_cpu, (uint32_t)cpu);
	if (sample->tid == UNKNOWN && running)
		sample->tid = (int32_t)*running;
	const uint32_t *process = map_find(&spe->process_by_thread, (uint32_t)sample->tid);
	sample->pid = process ? (int32_t)*process : sample->tid;
	spe->threadless += sample->tid == UNKNOWN;
	record->header = &sample->header;
}

static void state_losses(struct spe *spe, const struct notes *notes)
{
	if (spe->broken)
		note(notes, "%" PRIu64 " SPE records are incomplete or damaged, and were skipped",
		     spe->broken);
	if (spe->overflows)
		note(notes,
		     "SPE dropped samples in %" PRIu64
		     " stretches, where its buffer was full or samples collided; record with a "
		     "larger period (-c) or buffer (-m ,PAGES)",
		     spe->overflows);
	if (spe->threadless)
		note(notes,
		     "%" PRIu64
		     " SPE samples have no thread, since the recording has neither context packets "
		     "nor switch records for them; record as root, or with --switch-events",
		     spe->threadless);
	spe->broken = spe->overflows = spe->threadless = 0;
}

static struct tacho_error *follow(struct spe *spe, struct record *record)
{
	struct cursor body = body_of(record);
	bool leaves = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct comm_record comm;
	struct task_record task;

	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		if (record->event == spe->memory || record->event == spe->other)
			give_thread(spe, record);
		return NULL;
	case PERF_RECORD_COMM:
		if (!record_decode_comm(record, &comm))
			return NULL;
		return comm.exec ? learn_running(spe, record, true)
				 : learn_process(spe, comm.pid, comm.tid);
	case PERF_RECORD_FORK:
		return record_decode_task(record, &task) ? learn_process(spe, task.pid, task.tid)
							 : NULL;
	case PERF_RECORD_ITRACE_START:
		return learn_running(spe, record, true);
	case PERF_RECORD_SWITCH:
		return leaves ? NULL : learn_running(spe, record, false);
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return learn_running(spe, record, leaves);
	case PERF_RECORD_AUX:
		cursor_take(&body, 2, sizeof(uint64_t));
		spe->overflows +=
			!!(cursor_u64(&body) & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION));
		return NULL;
	default:
		return NULL;
	}
}

struct tacho_error *spe_place(struct spe *spe, struct record *record, const struct notes *notes)
{
	if (record->header)
		return follow(spe, record);
	state_losses(spe, notes);
	return NULL;
}

void spe_free(struct spe *spe)
{
	map_free(&spe->midr_by_cpu);
	map_free(&spe->thread_by_cpu);
	map_free(&spe->process_by_thread);
}
