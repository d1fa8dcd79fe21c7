#include "analysis/syscall/descriptors.h"

#include <fcntl.h>
#include <string.h>

struct open_file *open_file_new(const char *name, uint64_t time)
{
	AUTO_FREE struct open_file *file = malloc(sizeof(*file));

	if (!file)
		return NULL;
	*file = (struct open_file){.name = name ? strdup(name) : NULL, .opened = time, .users = 1};
	return name && !file->name ? NULL : TAKE(file);
}

struct open_file *open_file_share(struct open_file *file)
{
	if (file)
		file->users++;
	return file;
}

void open_file_release(struct open_file *file)
{
	if (!file || --file->users)
		return;
	free(file->name);
	free(file->proposed);
	free(file);
}

static void take_name(struct open_file *file, char *name)
{
	free(file->name);
	free(TAKE(file->proposed));
	file->name = name;
	file->is_settled = true;
}

struct tacho_error *open_file_settle(struct open_file *file, const char *name)
{
	char *copy = strdup(name);

	TRY_ALLOC(copy);
	take_name(file, copy);
	return NULL;
}

const char *open_file_name(const struct open_file *file, uint64_t time)
{
	return !file ? NULL : file->name && time >= file->named_from ? file->name : file->kind;
}

void open_file_disturb(struct open_file *file, uint64_t time)
{
	if (!file || !file->proposed || time > file->proposed_at)
		return;
	free(TAKE(file->proposed));
}

struct descriptor *descriptor_find(struct descriptor_table *table, int fd)
{
	struct descriptor *slot = fd == AT_FDCWD                    ? &table->folder
				  : (size_t)fd < table->slots.count ? &table->slots.items[fd]
								    : NULL;

	return slot && slot->file ? slot : NULL;
}

void descriptor_close(struct descriptor_table *table, int fd, uint64_t time)
{
	struct descriptor *slot = descriptor_find(table, fd);

	if (!slot)
		return;
	open_file_disturb(slot->file, time);
	open_file_release(TAKE(slot->file));
}

struct tacho_error *descriptor_set(struct descriptor_table *table, int fd,
				   struct descriptor descriptor, uint64_t time)
{
	if (table->is_abandoned || (fd != AT_FDCWD && (fd < 0 || fd >= DESCRIPTOR_LIMIT)))
		return NULL;
	if (fd != AT_FDCWD)
		TRY(VEC_EXTEND_TO(&table->slots, (size_t)fd + 1));
	open_file_share(descriptor.file);
	descriptor_close(table, fd, time);
	*(fd == AT_FDCWD ? &table->folder : &table->slots.items[fd]) = descriptor;
	table->has_unsettled |= descriptor.file && !descriptor.file->is_settled;
	return NULL;
}

int descriptor_lowest_free(struct descriptor_table *table)
{
	int fd = 0;

	while (descriptor_find(table, fd))
		fd++;
	return fd;
}

void descriptor_table_exec(struct descriptor_table *table, uint64_t time)
{
	table->is_abandoned = false;
	VEC_FOREACH(slot, &table->slots) {
		if (!slot->file || slot->on_exec == EXEC_KEEPS)
			continue;
		table->is_complete &= slot->on_exec == EXEC_CLOSES;
		descriptor_close(table, (int)(slot - table->slots.items), time);
	}
}

static void empty_table(struct descriptor_table *table, uint64_t time)
{
	for (size_t fd = 0; fd < table->slots.count; fd++)
		descriptor_close(table, (int)fd, time);
	descriptor_close(table, AT_FDCWD, time);
	VEC_FREE(&table->slots);
	table->is_complete = false;
}

void descriptor_table_abandon(struct descriptor_table *table)
{
	empty_table(table, 0);
	table->is_abandoned = true;
}

struct tacho_error *descriptors_of(struct descriptors *descriptors, int32_t pid,
				   struct descriptor_table **table)
{
	const uint32_t *index = map_find(&descriptors->table_by_pid, (uint32_t)pid);

	if (index) {
		*table = descriptors->tables.items[*index];
		return NULL;
	}
	AUTO_FREE struct descriptor_table *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->pid = pid;
	TRY(VEC_RESERVE(&descriptors->tables, 1));
	TRY(map_put(&descriptors->table_by_pid, (uint32_t)pid,
		    (uint32_t)descriptors->tables.count));
	*table = descriptors->tables.items[descriptors->tables.count++] = TAKE(made);
	return NULL;
}

struct tacho_error *descriptors_fork(struct descriptors *descriptors, int32_t parent, int32_t child,
				     uint64_t time)
{
	struct descriptor_table *from, *to;

	descriptors_exit(descriptors, child, time);
	TRY(descriptors_of(descriptors, parent, &from));
	TRY(descriptors_of(descriptors, child, &to));
	to->is_complete = from->is_complete;
	VEC_FOREACH(slot, &from->slots) {
		/* What another thread opened during the fork may have come too late for it. */
		if (slot->file && slot->file->opened > time)
			to->is_complete = false;
		else if (slot->file)
			TRY(descriptor_set(to, (int)(slot - from->slots.items), *slot, time));
	}
	return descriptor_set(to, AT_FDCWD, from->folder, time);
}

void descriptors_exit(struct descriptors *descriptors, int32_t pid, uint64_t time)
{
	const uint32_t *found = map_find(&descriptors->table_by_pid, (uint32_t)pid);

	if (!found)
		return;
	struct descriptor_table **tables = descriptors->tables.items, *table = tables[*found];

	tables[*found] = tables[--descriptors->tables.count];
	*map_find(&descriptors->table_by_pid, (uint32_t)tables[*found]->pid) = *found;
	map_remove(&descriptors->table_by_pid, (uint32_t)pid);
	empty_table(table, time);
	free(table);
}

void descriptors_forget(struct descriptors *descriptors)
{
	VEC_FOREACH(table, &descriptors->tables)
		empty_table(*table, 0);
}

struct tacho_error *descriptors_propose(struct descriptors *descriptors, struct open_file *file,
					const char *name, uint64_t time)
{
	TRY(VEC_RESERVE(&descriptors->proposals, 1));
	free(file->proposed);
	TRY_ALLOC(file->proposed = strdup(name));
	file->proposed_at = time;
	descriptors->proposals.items[descriptors->proposals.count++] = open_file_share(file);
	return NULL;
}

void descriptors_reach(struct descriptors *descriptors, uint64_t time)
{
	struct open_file **files = descriptors->proposals.items;
	size_t reached = 0;

	for (; reached < descriptors->proposals.count; reached++) {
		struct open_file *file = files[reached];

		if (file->proposed && file->proposed_at >= time)
			break;
		if (file->proposed)
			take_name(file, TAKE(file->proposed));
		open_file_release(file);
	}
	if (reached)
		memmove(files, files + reached,
			(descriptors->proposals.count -= reached) * sizeof(struct open_file *));
}

void descriptors_free(struct descriptors *descriptors)
{
	descriptors_forget(descriptors);
	descriptors_reach(descriptors, UINT64_MAX);
	VEC_FOREACH(table, &descriptors->tables)
		free(*table);
	VEC_FREE(&descriptors->tables);
	VEC_FREE(&descriptors->proposals);
	map_free(&descriptors->table_by_pid);
}
