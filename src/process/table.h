/* Threads and their address spaces, as of the last record. Records must come in time order. */
#pragma once

#include "perfdata/record.h"
#include "symbol/symbolizer.h"

struct process_table;
struct address_space;

struct thread {
	int32_t pid, tid;
	const char *comm; /* interned: equal names are one pointer, which lives with the table */
	struct address_space *space; /* shared by a process's threads */
	uint64_t serial;             /* differs after the tid is reused or the thread calls exec */
	bool exited;
};

/* What is mapped. It lives as long as the table. */
struct image {
	struct object_key key;
	const char *long_name;  /* as script prints it */
	const char *short_name; /* as report prints it */
	uint32_t index;         /* 0, 1, 2... in order of first sight */
	struct object *object;  /* use image_object() */
};

struct mapping {
	uint64_t start, end;
	uint64_t to_position; /* added to an address, it gives the position in the object */
	struct image *image;
	bool executable;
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

const struct address_space *process_table_kernel(const struct process_table *table);

/* The path of a cgroup id, or NULL. */
const char *process_table_cgroup(const struct process_table *table, uint64_t id);

/* The mapping that holds the address, valid until the next record, or NULL. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* Unique among all spaces of a table, and new after every change: a key for caches. */
uint64_t address_space_version(const struct address_space *space);

MUST_CHECK struct tacho_error *image_object(struct process_table *table, struct image *image,
					    struct object **object);
