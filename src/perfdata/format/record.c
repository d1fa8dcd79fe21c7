#include "perfdata/format/record.h"

#include "perfdata/format/cursor.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_THAT_VARY (PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)
#define FIELDS_AFTER_RAW                                                                       \
	(~(uint64_t)(TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
		     PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW))

const struct perf_event_header round_mark = {RECORD_FINISHED_ROUND, 0, sizeof(round_mark)};

/* For a few fields; the builtin is a library call on CPUs that may lack the instruction. */
static inline size_t count_fields(uint64_t fields)
{
	size_t count = 0;

	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

size_t record_trailer_size(const struct event_attr *attr)
{
	return attr->sample_id_all ? 8 * count_fields(attr->sample_type & TRAILER_FIELDS) : 0;
}

/* The word after the fields `before` in a sample, or ahead of the fields `after` in a trailer. */
static inline bool read_word(const struct perf_event_header *header, uint64_t before,
			     uint64_t after, uint64_t *word)
{
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	size_t skipped = 8 * count_fields(is_sample ? before : after);

	if (skipped + 16 > header->size)
		return false;
	memcpy(word, (const char *)header + (is_sample ? 8 + skipped : header->size - 8 - skipped),
	       8);
	return true;
}

/* Every event of a recording has its id in the same place, so the first tells where. */
const struct recorded_event *record_event(const struct recording_info *info,
					  const struct perf_event_header *header, bool swapped)
{
	if (!info->events.count)
		return NULL;
	const struct recorded_event *first = info->events.items[0];
	uint64_t fields = first->attr.sample_type, id = 0;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;

	if (info->events.count == 1 || (!is_sample && !first->attr.sample_id_all))
		return first;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		read_word(header, 0, 0, &id);
	else if (fields & PERF_SAMPLE_ID)
		read_word(header,
			  fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				    PERF_SAMPLE_ADDR),
			  fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU), &id);
	const struct recorded_event *event =
		recording_info_event(info, swapped ? __builtin_bswap64(id) : id);
	/* Records that a tool made up have no id, or a trailer of the wrong shape. */
	return event ? event : !id || !is_sample ? first : NULL;
}

#define FRONT (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static inline uint8_t usual_id_word(const struct recording_info *info)
{
	uint64_t fields = info->events.items[0]->attr.sample_type;

	if (fields & PERF_SAMPLE_IDENTIFIER)
		return 1;
	return (fields & (FRONT | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID)) == (FRONT | PERF_SAMPLE_ID)
		       ? 4
		       : 0;
}

static inline uint8_t usual_time_word(const struct recorded_event *event, uint8_t id_word)
{
	uint64_t front = FRONT | (id_word == 1 ? PERF_SAMPLE_IDENTIFIER : 0);

	return (event->attr.sample_type & (FRONT | PERF_SAMPLE_IDENTIFIER)) == front
		       ? 3 + (id_word == 1)
		       : 0;
}

struct sample_words usual_sample_words(const struct recording_info *info,
				       const struct recorded_event *event)
{
	uint8_t id = info->events.count > 1 ? usual_id_word(info) : 0;

	return (struct sample_words){.id = id, .time = id ? usual_time_word(event, id) : 0};
}

/* Nearly every record is a sample with a thread and a time, and an id where there is a choice. */
static inline bool identify_usual_sample(const struct recording_info *info,
					 const struct perf_event_header *header,
					 struct record *record)
{
	const uint64_t *words = (const uint64_t *)header;

	if (header->type != PERF_RECORD_SAMPLE || header->size < USUAL_SAMPLE_LEAST ||
	    info->events.count < 2)
		return false;
	uint8_t id_word = usual_id_word(info);
	const struct recorded_event *event =
		id_word ? recording_info_event(info, words[id_word]) : NULL;
	uint8_t time_word = event ? usual_time_word(event, id_word) : 0;

	if (!time_word || words[time_word] == UINT64_MAX)
		return false;
	*record = (struct record){.header = header, .event = event, .time = words[time_word]};
	return true;
}

bool record_identify(const struct recording_info *info, const struct perf_event_header *header,
		     struct record *record)
{
	if (identify_usual_sample(info, header, record))
		return true;
	*record = (struct record){.header = header};
	if (header->type >= RECORD_HEADER_ATTR)
		return true;
	record->event = record_event(info, header, false);
	if (!record->event)
		return false;

	uint64_t fields = record->event->attr.sample_type;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	if (!(fields & PERF_SAMPLE_TIME) || (!is_sample && !record->event->attr.sample_id_all))
		return true;
	bool whole = read_word(
		header, fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
		fields & TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME), &record->time);
	if (record->time == UINT64_MAX)
		record->time = 0;
	return whole || !is_sample;
}

static inline uint64_t word_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static inline void decode_thread_and_time(struct cursor *cursor, uint64_t fields,
					  struct sample *sample)
{
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)cursor_u32(cursor);
		sample->tid = (int32_t)cursor_u32(cursor);
	}
	sample->time = word_if(cursor, fields & PERF_SAMPLE_TIME);
}

static inline void decode_ids_and_cpu(struct cursor *cursor, uint64_t fields, struct sample *sample)
{
	if (fields & PERF_SAMPLE_ID)
		sample->id = cursor_u64(cursor);
	sample->stream_id = word_if(cursor, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = (int32_t)cursor_u32(cursor);
		cursor_u32(cursor);
	}
}

/* Cursors go by value to what is not inlined, so that a usual sample's stays in registers. */
static struct cursor decode_counters(struct cursor rest, uint64_t format,
				     struct sample_counters *counters)
{
	struct cursor *cursor = &rest;
	bool grouped = format & PERF_FORMAT_GROUP;
	const void *start = cursor->next;
	uint64_t first = cursor_u64(cursor);

	counters->time_enabled = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	counters->time_running = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	/* A lone counter has the times between its value and its id. */
	size_t before_id = grouped ? 1 : (size_t)(cursor->next - (const char *)start) / 8;
	counters->id_word = format & PERF_FORMAT_ID ? before_id : 0;
	counters->stride = before_id + count_fields(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	counters->count = grouped ? first : 1;
	counters->words = grouped ? (const void *)cursor->next : start;
	cursor_take(cursor, counters->count, 8 * (counters->stride - (grouped ? 0 : before_id)));
	return rest;
}

static void decode_registers(struct cursor *cursor, uint64_t mask,
			     struct sample_registers *registers)
{
	registers->abi = cursor_u64(cursor);
	if (registers->abi) {
		registers->mask = mask;
		registers->values = cursor_take(cursor, (uint64_t)__builtin_popcountll(mask), 8);
	}
}

static void decode_weight(uint64_t word, uint64_t fields, struct sample *sample)
{
	bool has_parts = fields & PERF_SAMPLE_WEIGHT_STRUCT;

	sample->weight = has_parts ? (uint32_t)word : word;
	sample->instruction_latency = has_parts ? (uint16_t)(word >> 32) : 0;
	sample->retire_latency = has_parts ? (uint16_t)(word >> 48) : 0;
}

OUT_OF_LINE static bool decode_after_raw(struct cursor rest, const struct event_attr *attr,
					 struct sample *sample)
{
	uint64_t fields = attr->sample_type;
	struct cursor *cursor = &rest;

	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		sample->branch_count = cursor_u64(cursor);
		word_if(cursor, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		sample->branches = cursor_take(cursor, sample->branch_count, sizeof(struct branch));
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS)
			cursor_take(cursor, sample->branch_count, 8);
	}
	if (fields & PERF_SAMPLE_REGS_USER)
		decode_registers(cursor, attr->sample_regs_user, &sample->user_registers);
	if (fields & PERF_SAMPLE_STACK_USER) {
		sample->stack_room = cursor_u64(cursor);
		sample->stack = cursor_take(cursor, sample->stack_room, 1);
		uint64_t filled = word_if(cursor, sample->stack_room);
		sample->stack_size = MIN(filled, sample->stack_room);
		cursor->overrun |= sample->stack_room % 8 != 0;
	}
	decode_weight(word_if(cursor, fields & PERF_SAMPLE_WEIGHT_TYPE), fields, sample);
	sample->data_src = word_if(cursor, fields & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(cursor, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		decode_registers(cursor, attr->sample_regs_intr, &sample->interrupt_registers);
	sample->physical_address = word_if(cursor, fields & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(cursor, fields & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(cursor, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	return !rest.overrun;
}

static bool decode_trailer(const struct record *record, struct sample *sample)
{
	const struct event_attr *attr = &record->event->attr;
	struct cursor cursor = record_body(record->header);
	uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;

	cursor_take(&cursor, cursor_left(&cursor) - record_trailer_size(attr), 1);
	decode_thread_and_time(&cursor, fields, sample);
	decode_ids_and_cpu(&cursor, fields, sample);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor_u64(&cursor);
	return !cursor.overrun;
}

static inline void decode_header(const struct record *record, struct sample *sample)
{
	sample->event = record->event;
	sample->misc = record->header->misc;
	sample->cpumode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Sets every field that the event's samples have, unless those are among FIELDS_THAT_VARY. */
static bool decode_body(const struct record *record, struct sample *sample)
{
	const struct event_attr *attr = &record->event->attr;
	struct cursor cursor = record_body(record->header);
	uint64_t fields = attr->sample_type;

	sample->id = word_if(&cursor, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&cursor, fields & PERF_SAMPLE_IP);
	decode_thread_and_time(&cursor, fields, sample);
	sample->address = word_if(&cursor, fields & PERF_SAMPLE_ADDR);
	decode_ids_and_cpu(&cursor, fields, sample);
	sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(&cursor) : attr->sample_period;
	if (fields & PERF_SAMPLE_READ)
		cursor = decode_counters(cursor, attr->read_format, &sample->counters);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_length = cursor_u64(&cursor);
		sample->callchain = cursor_take(&cursor, sample->callchain_length, 8);
	}
	if (fields & PERF_SAMPLE_RAW) {
		uint32_t size = cursor_u32(&cursor);

		sample->raw_size = size;
		sample->raw = cursor_take(&cursor, align_up((uint64_t)size + 4, 8) - 4, 1);
	}
	return fields & FIELDS_AFTER_RAW ? decode_after_raw(cursor, attr, sample) : !cursor.overrun;
}

bool record_decode_sample(const struct record *record, struct sample *sample)
{
	/* Hiding the size gets the C library's memset, which is several times as fast as gcc's. */
	size_t size = sizeof(*sample);

	__asm__("" : "+r"(size));
	memset(sample, 0, size);
	sample->pid = sample->tid = sample->cpu = -1;
	if (!record->event)
		return false;
	decode_header(record, sample);
	return record->header->type == PERF_RECORD_SAMPLE ? decode_body(record, sample)
							  : decode_trailer(record, sample);
}

bool record_decode_next_sample(const struct record *record, struct sample *sample)
{
	if (!record->event || !sample->event ||
	    record->event->attr.sample_type != sample->event->attr.sample_type ||
	    sample->counters.words || record->event->attr.sample_type & FIELDS_THAT_VARY)
		return record_decode_sample(record, sample);
	decode_header(record, sample);
	return decode_body(record, sample);
}

bool record_decode_mmap(const struct record *record, struct mmap_record *mmap)
{
	enum { READ = 1, EXECUTE = 4, IDENTITY_SIZE = 24 };
	struct cursor cursor = record_body(record->header);
	uint16_t misc = record->header->misc;

	*mmap = (struct mmap_record){
		.protection = misc & PERF_RECORD_MISC_MMAP_DATA ? READ : READ | EXECUTE};
	mmap->pid = (int32_t)cursor_u32(&cursor);
	mmap->tid = (int32_t)cursor_u32(&cursor);
	mmap->start = cursor_u64(&cursor);
	mmap->length = cursor_u64(&cursor);
	mmap->file_offset = cursor_u64(&cursor);
	if (record->header->type == PERF_RECORD_MMAP2) {
		if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			const uint8_t *identity = cursor_take(&cursor, 1, IDENTITY_SIZE);

			if (identity)
				mmap->build_id = build_id_from(identity + 4, identity[0]);
		} else {
			mmap->major = cursor_u32(&cursor);
			mmap->minor = cursor_u32(&cursor);
			mmap->inode = cursor_u64(&cursor);
			mmap->generation = cursor_u64(&cursor);
		}
		mmap->protection = cursor_u32(&cursor);
		mmap->flags = cursor_u32(&cursor);
	}
	mmap->path = cursor_text(&cursor);
	return !cursor.overrun;
}

bool record_decode_comm(const struct record *record, struct comm_record *comm)
{
	struct cursor cursor = record_body(record->header);

	comm->pid = (int32_t)cursor_u32(&cursor);
	comm->tid = (int32_t)cursor_u32(&cursor);
	comm->exec = record->header->misc & PERF_RECORD_MISC_COMM_EXEC;
	comm->name = cursor_text(&cursor);
	return !cursor.overrun;
}

bool record_decode_task(const struct record *record, struct task_record *task)
{
	struct cursor cursor = record_body(record->header);

	task->pid = (int32_t)cursor_u32(&cursor);
	task->parent_pid = (int32_t)cursor_u32(&cursor);
	task->tid = (int32_t)cursor_u32(&cursor);
	task->parent_tid = (int32_t)cursor_u32(&cursor);
	task->time = cursor_u64(&cursor);
	return !cursor.overrun;
}

const char *record_type_name(uint32_t type)
{
	static const char *const kernel[] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const tool[] = {
		"ATTR",         "EVENT_TYPE",    "TRACING_DATA", "BUILD_ID",       "FINISHED_ROUND",
		"ID_INDEX",     "AUXTRACE_INFO", "AUXTRACE",     "AUXTRACE_ERROR", "THREAD_MAP",
		"CPU_MAP",      "STAT_CONFIG",   "STAT",         "STAT_ROUND",     "EVENT_UPDATE",
		"TIME_CONV",    "FEATURE",       "COMPRESSED",   "FINISHED_INIT",  "COMPRESSED2",
		"BPF_METADATA",
	};

	if (type < ARRAY_SIZE(kernel))
		return kernel[type];
	return type - RECORD_HEADER_ATTR < ARRAY_SIZE(tool) ? tool[type - RECORD_HEADER_ATTR]
							    : NULL;
}
