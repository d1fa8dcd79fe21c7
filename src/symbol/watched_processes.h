/* Processes that may write a JIT map, and handles on their folders that outlive them. */
#pragma once

#include "base/hash.h"
#include "symbol/running_process.h"

struct watched_process {
	int32_t pid;
	struct process_facts facts;
	int tmp; /* its /tmp, which stays reachable through this after its mounts are gone; or -1 */
	uint32_t tag; /* the owner's; a forked child starts with its parent's */
};

struct held_folder {
	int fd;
	dev_t device;
	ino_t inode;
};

/* All zeros is an empty set. */
struct watched_processes {
	VEC(struct watched_process) all;
	VEC(struct held_folder) folders;
	struct map by_pid, parents;
};

/* Valid until the next one is added, or NULL. */
struct watched_process *watched_find(const struct watched_processes *set, int32_t pid);
/* One that is gone already is taken to be like its parent, or else like this process. */
MUST_CHECK struct tacho_error *watched_add(struct watched_processes *set, int32_t pid,
					   struct watched_process **process);
/* The child of a watched process is watched too. */
MUST_CHECK struct tacho_error *watched_note_fork(struct watched_processes *set, int32_t parent,
						 int32_t child);
/* Adds the children whose forks were noted before their parents were added. */
MUST_CHECK struct tacho_error *watched_add_descendants(struct watched_processes *set);
bool watched_descends_from(const struct watched_processes *set, int32_t pid, int32_t ancestor);

/* Takes over *fd, and sets it to the one handle that is kept of that folder, or to -1. */
MUST_CHECK struct tacho_error *watched_hold_folder(struct watched_processes *set, int *fd);

void watched_free(struct watched_processes *set);
