#include "symbol/watched_processes.h"

#include "symbol/jit.h"

#include <fcntl.h>

/* The first is a share of the usual limit of 1024 descriptors. Reused IDs can make a cycle. */
enum { FOLDER_LIMIT = 256, GENERATION_LIMIT = 64 };

struct watched_process *watched_find(const struct watched_processes *set, int32_t pid)
{
	const uint32_t *index = map_find(&set->by_pid, (uint32_t)pid);

	return index ? &set->all.items[*index] : NULL;
}

struct tacho_error *watched_hold_folder(struct watched_processes *set, int *fd)
{
	AUTO_CLOSE int given = take_fd(fd);
	struct stat status;

	if (given < 0 || fstat(given, &status) < 0)
		return NULL;
	VEC_FOREACH(folder, &set->folders)
		if (folder->device == status.st_dev && folder->inode == status.st_ino)
			*fd = folder->fd;
	if (*fd >= 0 || set->folders.count >= FOLDER_LIMIT)
		return NULL;
	TRY(VEC_PUSH(&set->folders, (struct held_folder){.fd = given,
							 .device = status.st_dev,
							 .inode = status.st_ino}));
	*fd = take_fd(&given);
	return NULL;
}

static int32_t parent_of(const struct watched_processes *set, int32_t pid)
{
	const uint32_t *parent = map_find(&set->parents, (uint32_t)pid);

	return parent ? (int32_t)*parent : 0;
}

static const struct watched_process *watched_ancestor(const struct watched_processes *set,
						      int32_t pid)
{
	for (int i = 0; i < GENERATION_LIMIT && (pid = parent_of(set, pid)); i++)
		if (watched_find(set, pid))
			return watched_find(set, pid);
	return NULL;
}

bool watched_descends_from(const struct watched_processes *set, int32_t pid, int32_t ancestor)
{
	for (int i = 0; i < GENERATION_LIMIT && pid && pid != ancestor; i++)
		pid = parent_of(set, pid);
	return pid && pid == ancestor;
}

struct tacho_error *watched_add(struct watched_processes *set, int32_t pid,
				struct watched_process **result)
{
	const struct watched_process *ancestor = watched_ancestor(set, pid);
	struct watched_process process = {.pid = pid,
					  .facts = {.user = geteuid(), .own_pid = pid},
					  .tmp = process_open_folder(pid, JIT_MAP_FOLDER),
					  .tag = ancestor ? ancestor->tag : 0};

	TRY(watched_hold_folder(set, &process.tmp));
	bool runs = process_read_facts(pid, &process.facts) && process.tmp >= 0;

	/* An exec since the fork may have changed its user or its root. */
	if ((*result = watched_find(set, pid))) {
		process.tag = (*result)->tag;
		**result = runs ? process : **result;
		return NULL;
	}
	if (!runs && ancestor) {
		process.facts.user = ancestor->facts.user;
		process.tmp = ancestor->facts.own_pid == ancestor->pid ? ancestor->tmp : -1;
	} else if (!runs && process.facts.own_pid == pid) {
		process.tmp = open(JIT_MAP_FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC);
		TRY(watched_hold_folder(set, &process.tmp));
	}
	TRY(VEC_RESERVE(&set->all, 1));
	TRY(map_put(&set->by_pid, (uint32_t)pid, (uint32_t)set->all.count));
	*result = &set->all.items[set->all.count++];
	**result = process;
	return NULL;
}

struct tacho_error *watched_note_fork(struct watched_processes *set, int32_t parent, int32_t child)
{
	TRY(map_put(&set->parents, (uint32_t)child, (uint32_t)parent));
	return watched_find(set, parent) ? watched_add(set, child, &(struct watched_process *){0})
					 : NULL;
}

struct tacho_error *watched_add_descendants(struct watched_processes *set)
{
	for (size_t i = 0; set->all.count && i < set->parents.capacity; i++) {
		int32_t pid = (int32_t)set->parents.slots[i].key;

		if (set->parents.slots[i].used && !watched_find(set, pid) &&
		    watched_ancestor(set, pid))
			TRY(watched_add(set, pid, &(struct watched_process *){0}));
	}
	return NULL;
}

void watched_free(struct watched_processes *set)
{
	VEC_FOREACH(folder, &set->folders)
		close_fd(&folder->fd);
	VEC_FREE(&set->folders);
	VEC_FREE(&set->all);
	map_free(&set->by_pid);
	map_free(&set->parents);
}
