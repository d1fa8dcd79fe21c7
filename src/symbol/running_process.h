/* Reaching the files of a process that is running, whatever namespaces it is in. */
#pragma once

#include "base/file.h"
#include "symbol/symbolizer.h"

#include <sys/stat.h>

/* What the kernel puts after the path of a file that was deleted. */
#define DELETED_MARK " (deleted)"

/* Tells the files of one recording apart where they have no build ID. */
uint64_t file_key_number(const struct object_key *key);

/*
 * Opens the file that process key->pid has mapped, even one that is deleted or on a mount of its
 * own, and checks it against the key's build ID or inode.
 */
MUST_CHECK struct tacho_error *process_open_mapped(const struct object_key *key, int *fd);

/* Opens a regular file as the process sees it. Its links cannot lead out of the process's root. */
MUST_CHECK struct tacho_error *process_open_file(int32_t pid, const char *path, int *fd);
/* A handle that outlives the process and its mounts, or -1. */
int process_open_folder(int32_t pid, const char *path);
/* Opens a regular file with such a folder as the root. */
MUST_CHECK struct tacho_error *root_open_file(int root, const char *path, int *fd);

struct process_facts {
	uint32_t user;
	int32_t own_pid; /* in its own PID namespace */
};

/* False if the process is gone. */
bool process_read_facts(int32_t pid, struct process_facts *facts);
