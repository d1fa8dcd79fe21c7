/* Decoding the kernel's records, from a file or a ring buffer. Every size is checked. */
#pragma once

#include "perfdata/format/info.h"

/* The most that the kernel copies of a user stack. */
enum { STACK_COPY_LIMIT = 65528 };

struct branch {
	uint64_t from, to;
	union {
		uint64_t flags;
		struct {
			uint64_t mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1;
			uint64_t cycles : 16, type : 4, speculation : 2, new_type : 4,
				privilege : 3;
		};
	};
};

struct sample_registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE: there are none */
	uint64_t mask;
	const uint64_t *values; /* one for each bit of the mask */
};

/* The register of that one bit of the mask, or 0 if the sample lacks it. */
static inline uint64_t sampled_register(const struct sample_registers *registers, uint64_t bit)
{
	return registers->abi && registers->mask & bit
		       ? registers->values[__builtin_popcountll(registers->mask & (bit - 1))]
		       : 0;
}

/* Counter values in a sample: `count` entries of `stride` words, each starting with the value. */
struct sample_counters {
	const uint64_t *words;
	size_t count, stride;
	size_t id_word; /* where an entry has its id; 0: nowhere */
	uint64_t time_enabled, time_running;
};

/* A field that the event lacks is 0, except that pid, tid and cpu are -1 and period the attr's. */
struct sample {
	const struct recorded_event *event;
	uint64_t ip, time, address, id, stream_id, period;
	int32_t pid, tid, cpu;
	uint16_t misc;
	uint8_t cpumode;
	const uint64_t *callchain;
	size_t callchain_length;
	const struct branch *branches;
	size_t branch_count;
	const void *raw;
	size_t raw_size;
	struct sample_counters counters;
	struct sample_registers user_registers, interrupt_registers;
	const void *stack;
	size_t stack_size; /* the bytes that the kernel filled */
	size_t stack_room; /* the bytes that the record has for it */
	uint64_t weight;
	uint16_t instruction_latency, retire_latency;
	uint64_t data_src, transaction, physical_address, cgroup, data_page_size, code_page_size;
};

/* What follows a record in its ring, for order_upcoming(). May be empty. */
struct run_rest {
	const char *next, *end;
};

/* A whole record in this machine's byte order, aligned to eight bytes. */
struct record {
	const struct perf_event_header *header;
	const struct recorded_event *event; /* NULL for a tool's record */
	uint64_t time;                      /* 0: it has none */
	/* The data that follows an AUXTRACE or TRACING_DATA record, beyond its header's size. */
	const void *payload;
	size_t payload_size;
	struct run_rest rest;
};

/* A FINISHED_ROUND record. */
extern const struct perf_event_header round_mark;

/* The size of the sample_id that ends the event's records other than samples. */
size_t record_trailer_size(const struct event_attr *attr);

/* A kernel record's event, or NULL. With `swapped`, only its header is in this machine's order. */
const struct recorded_event *record_event(const struct recording_info *info,
					  const struct perf_event_header *header, bool swapped);

/* Finds a record's event and time. False if it names no known event or is too short. */
bool record_identify(const struct recording_info *info, const struct perf_event_header *header,
		     struct record *record);

/* Where nearly every sample has its id and its time, in words from its start. */
struct sample_words {
	uint8_t id, time; /* 0: the event's samples need record_identify */
};

enum { USUAL_SAMPLE_LEAST = 6 * 8 };

struct sample_words usual_sample_words(const struct recording_info *info,
				       const struct recorded_event *event);

/*
 * Decodes a sample, or the sample_id at the end of another kernel record. Pointers lead into the
 * record. False if the record is too short for its fields.
 */
bool record_decode_sample(const struct record *record, struct sample *sample);
/* The same but faster, for a SAMPLE record and a `sample` that is all zeros or holds the last. */
bool record_decode_next_sample(const struct record *record, struct sample *sample);

/* PERF_RECORD_MMAP and MMAP2. */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, length, file_offset;
	uint32_t major, minor, protection, flags;
	uint64_t inode, generation;
	struct build_id build_id;
	const char *path;
};

struct comm_record {
	int32_t pid, tid;
	bool exec;
	const char *name;
};

/* PERF_RECORD_FORK and EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

bool record_decode_mmap(const struct record *record, struct mmap_record *mmap);
bool record_decode_comm(const struct record *record, struct comm_record *comm);
bool record_decode_task(const struct record *record, struct task_record *task);

/* As "MMAP2", or NULL for an unknown type. */
const char *record_type_name(uint32_t type);
