/*
 * Which file or peer each descriptor of each process has, as of the last event. What is not known
 * has no name. proc_descriptors.h fills it in from /proc.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

/* Higher ones have no names. AT_FDCWD is a descriptor too, for the working folder. */
enum { DESCRIPTOR_LIMIT = 1 << 20 };

/* Shared by the descriptors that dup and fork make of it. It may get its name after its use. */
struct open_file {
	char *name;          /* NULL: unknown. "..." stands for a part that is. */
	const char *kind;    /* such as "TCP", for want of a name; may be NULL */
	uint64_t named_from; /* a socket has had its peer since then */
	uint64_t opened;
	bool is_settled; /* /proc has nothing to add */
	bool is_socket;
	char *proposed; /* what /proc said at `proposed_at`, which the events have yet to reach */
	uint64_t proposed_at;
	size_t users;
};

/* Has one user. `name` is copied, and may be NULL. NULL when memory runs out. */
struct open_file *open_file_new(const char *name, uint64_t time);
/* Both accept NULL. */
struct open_file *open_file_share(struct open_file *file);
void open_file_release(struct open_file *file);
DEFINE_AUTO(struct open_file, open_file_release)
/* Gives it its whole name, which is copied. */
MUST_CHECK struct tacho_error *open_file_settle(struct open_file *file, const char *name);
/* What it was called at that time, or NULL. The file may be NULL. */
const char *open_file_name(const struct open_file *file, uint64_t time);
/* One of its descriptors, or its peer, is about to change: what /proc said later does not count. */
void open_file_disturb(struct open_file *file, uint64_t time);

enum on_exec { EXEC_KEEPS, EXEC_CLOSES, EXEC_MAY_CLOSE };

struct descriptor {
	struct open_file *file; /* NULL: closed, or not known to be open */
	enum on_exec on_exec;
};

/* A process's, which its threads share. */
struct descriptor_table {
	int32_t pid;
	VEC(struct descriptor) slots;
	struct descriptor folder;
	bool is_complete;  /* every open descriptor has a file here */
	bool is_abandoned; /* it changes in ways that cannot be followed, so it stays empty */
	bool has_unsettled;
};

/* All zeros is an empty one. */
struct descriptors {
	VEC(struct descriptor_table *) tables;
	struct map table_by_pid;
	VEC(struct open_file *) proposals; /* oldest first */
};

void descriptors_free(struct descriptors *descriptors);

/* Finds a process's table, or makes an empty one. It lasts until descriptors_exit. */
MUST_CHECK struct tacho_error *descriptors_of(struct descriptors *descriptors, int32_t pid,
					      struct descriptor_table **table);
/* The child gets what the parent had at `time`, when the fork began. */
MUST_CHECK struct tacho_error *descriptors_fork(struct descriptors *descriptors, int32_t parent,
						int32_t child, uint64_t time);
void descriptors_exit(struct descriptors *descriptors, int32_t pid, uint64_t time);
/* For when events were lost. */
void descriptors_forget(struct descriptors *descriptors);

/*
 * A name that was read at `time`, which is ahead of the events. It counts once descriptors_reach
 * has passed that time, unless the file is disturbed before.
 */
MUST_CHECK struct tacho_error *descriptors_propose(struct descriptors *descriptors,
						   struct open_file *file, const char *name,
						   uint64_t time);
void descriptors_reach(struct descriptors *descriptors, uint64_t time);

/* NULL unless it is known to be open. */
struct descriptor *descriptor_find(struct descriptor_table *table, int fd);
/* The table becomes one more user of the file. */
MUST_CHECK struct tacho_error *descriptor_set(struct descriptor_table *table, int fd,
					      struct descriptor descriptor, uint64_t time);
void descriptor_close(struct descriptor_table *table, int fd, uint64_t time);
/* What the kernel gives out next, if the table is complete. */
int descriptor_lowest_free(struct descriptor_table *table);
void descriptor_table_exec(struct descriptor_table *table, uint64_t time);
void descriptor_table_abandon(struct descriptor_table *table);
