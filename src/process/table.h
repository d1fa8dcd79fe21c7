/* Threads and their address spaces, as of the last record. Records must come in time order. */
#pragma once

#include "perfdata/format/record.h"
#include "process/space.h"

struct process_table;

struct thread {
	int32_t pid, tid;
	const char *comm; /* interned: equal names are one pointer, which lives with the table */
	struct address_space *space; /* shared by a process's threads */
	uint64_t serial;             /* differs after the tid is reused or the thread calls exec */
	bool exited;
	uint32_t comm_id; /* for process_table_name() */
};

/* Both arguments must outlive the table. The info supplies build IDs that records lack. */
MUST_CHECK struct tacho_error *process_table_create(const struct recording_info *info,
						    struct symbolizer *symbolizer,
						    struct process_table **table);
void process_table_destroy(struct process_table *table);
DEFINE_AUTO(struct process_table, process_table_destroy)

/* Takes in MMAP, MMAP2, COMM, FORK, EXIT, KSYMBOL and CGROUP records, and ignores the rest. */
MUST_CHECK struct tacho_error *process_table_apply(struct process_table *table,
						   const struct record *record);

/* Finds a thread, or makes one that no record announced. Valid until the next record. */
MUST_CHECK struct tacho_error *process_table_thread(struct process_table *table, int32_t pid,
						    int32_t tid, struct thread **thread);

/* NULL if it is not known. It changes nothing, so threads may call it side by side. */
const struct thread *process_table_known_thread(const struct process_table *table, int32_t pid,
						int32_t tid);
/* The process whose mappings a record changes, or -1. */
int32_t process_changed_by(const struct record *record);

/* The kernel's, a module's or a BPF program's mapping, valid until the next record, or NULL. */
const struct mapping *process_table_find_kernel(const struct process_table *table,
						uint64_t address);

/* Every image that a record mapped, for index 0, 1, 2..., and then NULL. */
struct image *process_table_image(const struct process_table *table, size_t index);

/* An image that stands for an interpreted program's source file. It has no code or symbols. */
MUST_CHECK struct tacho_error *process_table_source_image(struct process_table *table,
							  const char *path, struct image **image);

/* The runtime that generated the image's code, or NULL. */
const struct runtime *process_table_runtime(const struct process_table *table,
					    const struct image *image);

const char *process_table_name(const struct process_table *table, uint32_t comm_id);

/* The path of a cgroup id, or NULL. */
const char *process_table_cgroup(const struct process_table *table, uint64_t id);

MUST_CHECK struct tacho_error *image_object(struct process_table *table, struct image *image,
					    struct object **object);
