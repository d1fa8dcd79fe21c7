/* A process table, and the kernel's records that feed it. */
#pragma once

#include "check.h"

#include "process/table.h"

struct processes {
	struct recording_info info;
	struct symbolizer *symbolizer;
	struct process_table *table;
};

static inline void processes_open(struct processes *all)
{
	*all = (struct processes){0};
	assert_ok(symbolizer_create(&(struct symbolizer_options){0}, &all->symbolizer));
	assert_ok(process_table_create(&all->info, all->symbolizer, &all->table));
}

static inline void processes_close(struct processes *all)
{
	process_table_destroy(all->table);
	symbolizer_destroy(all->symbolizer);
}

/* Each of these records is some words and then, perhaps, a text. */
static inline void apply_record(struct processes *all, uint32_t type, uint16_t misc,
				const uint64_t *words, size_t size, const char *text)
{
	struct {
		struct perf_event_header header;
		_Alignas(8) char body[256];
	} record = {.header = {.type = type, .misc = misc, .size = sizeof(record)}};

	require(size + strlen(text) < sizeof(record.body));
	memcpy(record.body, words, size);
	memcpy(record.body + size, text, strlen(text) + 1);
	assert_ok(process_table_apply(all->table, &(struct record){.header = &record.header}));
}

static inline uint64_t id_pair(int32_t first, int32_t second)
{
	const int32_t pair[] = {first, second};
	uint64_t word;

	memcpy(&word, pair, sizeof(word));
	return word;
}

/* Code, in the kernel if the PID is -1. */
static inline void map_code(struct processes *all, int32_t pid, uint64_t start, uint64_t length,
			    uint64_t offset, const char *path)
{
	const uint64_t words[] = {id_pair(pid, pid), start, length, offset};

	apply_record(all, PERF_RECORD_MMAP,
		     pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, words,
		     sizeof(words), path);
}

static inline struct thread *thread_of(struct processes *all, int32_t pid, int32_t tid)
{
	struct thread *thread;

	assert_ok(process_table_thread(all->table, pid, tid, &thread));
	return thread;
}
