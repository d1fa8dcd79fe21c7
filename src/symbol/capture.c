#include "symbol/capture.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/relay.h"
#include "base/text.h"
#include "object/identity.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"
#include "symbol/layout.h"
#include "symbol/watched_processes.h"

#include <stdio.h>

/* Descriptors that are held for copies and for the end, of the usual limit of 1024. */
enum { HELD_LIMIT = 256 };

/* A file that is open, and where it goes. The kernel's symbols have no descriptor. */
struct copy {
	struct store_entry entry;
	int fd;
	uint64_t number; /* for store_private_id, if it is held until the end */
};

struct capture {
	const struct notes *notes;
	struct store store;
	struct interner seen;
	VEC(struct build_id) ids; /* by id in `seen` */
	VEC(struct copy) at_end;
	struct watched_processes jit_processes; /* whose maps may appear only as they exit */
	bool lacks_copies;
	struct arena arena;

	struct relay
		copier; /* each pass empties the queue, so that no copy waits for a later one */
	pthread_mutex_t lock; /* guards the next two */
	VEC(struct copy) queue;
	bool copier_busy;

	/* These belong to whoever is copying. */
	struct tacho_error *failure;
	uint64_t limit, copied;
	bool knows_limit;
};

static struct tacho_error *make_copy(struct capture *capture, struct copy *copy)
{
	AUTO_FREE char *kallsyms = NULL;
	struct stat status = {0};
	const void *vdso = NULL;
	size_t size = 0;

	if (!capture->knows_limit)
		TRY(store_size_limit(&capture->limit));
	capture->knows_limit = true;
	if (!capture->limit)
		return NULL;
	if (copy->entry.kind == STORE_KALLSYMS) {
		TRY(kernel_capture_kallsyms(&capture->store, &kallsyms));
		capture->copied += kallsyms ? strlen(kallsyms) : 0;
		return NULL;
	}
	if (copy->fd < 0)
		vdso = running_vdso(&size);
	else if (fstat(copy->fd, &status) == 0)
		size = (size_t)status.st_size;
	if (capture->copied + size > capture->limit)
		return store_too_small(copy->entry.origin);
	capture->copied += copy->entry.size = size;
	return vdso ? store_add_bytes(&capture->store, &copy->entry, vdso)
		    : store_add_file(&capture->store, &copy->entry, copy->fd);
}

static struct tacho_error *copy_queue(void *context, UNUSED void *batch)
{
	struct capture *capture = context;

	pthread_mutex_lock(&capture->lock);
	while (capture->queue.count) {
		struct copy copy = capture->queue.items[--capture->queue.count];

		pthread_mutex_unlock(&capture->lock);
		capture->failure = error_first(capture->failure, make_copy(capture, &copy));
		close_fd(&copy.fd);
		pthread_mutex_lock(&capture->lock);
	}
	capture->copier_busy = false;
	pthread_mutex_unlock(&capture->lock);
	return NULL;
}

struct tacho_error *capture_create(const struct notes *notes, struct capture **capture)
{
	AUTO(capture_destroy_p) struct capture *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->notes = notes;
	made->copier = (struct relay){.stage = copy_queue, .context = made, .waits_for_disk = true};
	pthread_mutex_init(&made->lock, NULL);
	TRY(store_open(&made->store));
	*capture = TAKE(made);
	return NULL;
}

/* Takes over the descriptor. */
static struct tacho_error *queue_copy(struct capture *capture, struct copy copy)
{
	pthread_mutex_lock(&capture->lock);
	struct tacho_error *error = VEC_PUSH(&capture->queue, copy);
	bool was_busy = capture->copier_busy, is_full = capture->queue.count >= HELD_LIMIT;

	capture->copier_busy = true;
	pthread_mutex_unlock(&capture->lock);
	if (error)
		close_fd(&copy.fd);
	if (!was_busy)
		return error_first(error, relay_pass(&capture->copier));
	return is_full ? error_first(error, relay_wait(&capture->copier)) : error;
}

static bool is_stored(const struct capture *capture, const struct build_id *id,
		      enum store_kind kind)
{
	char path[PATH_MAX];

	return store_find(&capture->store, id, kind, path);
}

static struct tacho_error *hold_until_end(struct capture *capture, struct copy copy, int *fd)
{
	if (capture->at_end.count >= HELD_LIMIT)
		return NULL;
	copy.fd = *fd;
	TRY(VEC_PUSH(&capture->at_end, copy));
	*fd = -1;
	return NULL;
}

static bool is_at_its_path(const struct object_key *key, const struct elf_file *file)
{
	struct stat status;

	return stat(key->path, &status) == 0 && status.st_dev == file->status.st_dev &&
	       status.st_ino == file->status.st_ino;
}

/* Spares opening most files, which were stored by an earlier run. */
static bool is_stored_with_its_size(const struct capture *capture, const struct object_key *key)
{
	struct stat stored, mapped;
	char path[PATH_MAX];

	if (!store_find(&capture->store, &key->build_id, STORE_ELF, path) ||
	    stat(path, &stored) < 0)
		return false;
	return stat(key->path, &mapped) == 0 && mapped.st_size == stored.st_size;
}

static struct tacho_error *compare_with_stored(const char *path, const struct elf_file *file,
					       bool *differs)
{
	AUTO(elf_file_close_p) struct elf_file *stored = NULL;

	TRY(error_unless_optional(elf_file_open(path, &stored)));
	*differs = stored && !layouts_are_equal(stored, file);
	return NULL;
}

/* Leaves *reached false if the file is out of reach, which another process's may not be. */
static struct tacho_error *capture_file(struct capture *capture, const struct object_key *key,
					struct build_id *id, bool *reached)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO_CLOSE int fd = -1;
	char stored[PATH_MAX];
	bool differs;

	if (is_stored_with_its_size(capture, key))
		return NULL;
	TRY(error_unless_optional(process_open_mapped(key, &fd)));
	if (fd >= 0)
		TRY(error_unless_optional(elf_file_map(fd, key->path, &file)));
	if (!(*reached = file != NULL))
		return NULL;
	*id = file->build_id;
	struct copy copy = {.entry = {.id = *id,
				      .kind = STORE_ELF,
				      .origin = arena_string(&capture->arena, key->path)},
			    .fd = fd,
			    .number = file_key_number(key)};

	TRY_ALLOC(copy.entry.origin);
	if (!id->size)
		return is_at_its_path(key, file) ? NULL : hold_until_end(capture, copy, &fd);
	if (store_find(&capture->store, id, STORE_ELF, stored)) {
		TRY(compare_with_stored(stored, file, &differs));
		return differs ? hold_until_end(capture, copy, &fd) : NULL;
	}
	take_fd(&fd);
	return queue_copy(capture, copy);
}

static bool is_owned_by(int fd, uint32_t user)
{
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && (status.st_uid == user || status.st_uid == 0);
}

static struct tacho_error *capture_jitdump(struct capture *capture, const struct object_key *key)
{
	struct copy copy = {.entry = {.kind = STORE_JITDUMP,
				      .origin = arena_string(&capture->arena, key->path)},
			    .number = (uint32_t)key->pid};
	struct process_facts facts;
	AUTO_CLOSE int fd = -1;

	TRY_ALLOC(copy.entry.origin);
	if (!process_read_facts(key->pid, &facts))
		return NULL;
	TRY(error_unless_optional(process_open_file(key->pid, key->path, &fd)));
	return is_owned_by(fd, facts.user) ? hold_until_end(capture, copy, &fd) : NULL;
}

static struct tacho_error *capture_running(struct capture *capture, enum store_kind kind,
					   const char *origin, const struct build_id *id)
{
	return id->size && !is_stored(capture, id, kind)
		       ? queue_copy(
				 capture,
				 (struct copy){.entry = {.id = *id, .kind = kind, .origin = origin},
					       .fd = -1})
		       : NULL;
}

static struct tacho_error *capture_new(struct capture *capture, const struct object_key *key,
				       struct build_id *id, bool *reached)
{
	switch (key->kind) {
	case OBJECT_FILE:
		return is_jitdump_path(key->path) ? capture_jitdump(capture, key)
						  : capture_file(capture, key, id, reached);
	case OBJECT_JIT:
		return watched_add(&capture->jit_processes, key->pid,
				   &(struct watched_process *){0});
	case OBJECT_VDSO:
		*id = build_id_of_vdso();
		return capture_running(capture, STORE_ELF, "[vdso]", id);
	case OBJECT_KERNEL:
		*id = build_id_of_kernel();
		return capture_running(capture, STORE_KALLSYMS, "[kernel.kallsyms]", id);
	default:
		return NULL;
	}
}

struct tacho_error *capture_object(struct capture *capture, const struct object_key *key,
				   struct build_id *id)
{
	bool per_process = key->kind == OBJECT_JIT || is_jitdump_path(key->path), reached = true;
	uint64_t identity[] = {key->kind, per_process ? (uint64_t)key->pid : 0,
			       key->kind == OBJECT_JIT ? 0 : file_key_number(key), key->generation,
			       hash_bytes(&key->build_id, sizeof(key->build_id))};
	struct build_id found = key->build_id;
	uint32_t index;

	if (intern_find(&capture->seen, identity, sizeof(identity), &index)) {
		found = capture->ids.items[index];
	} else {
		TRY(capture_new(capture, key, &found, &reached));
		TRY(VEC_RESERVE(&capture->ids, 1));
		if (reached) {
			TRY(intern(&capture->seen, identity, sizeof(identity), &index));
			capture->ids.items[capture->ids.count++] = found;
		}
	}
	if (id)
		*id = found;
	return NULL;
}

struct tacho_error *capture_fork(struct capture *capture, int32_t parent, int32_t child)
{
	return watched_note_fork(&capture->jit_processes, parent, child);
}

bool capture_is_complete(const struct capture *capture)
{
	return !capture->lacks_copies;
}

static struct tacho_error *copy_jit_map(struct capture *capture,
					const struct watched_process *process,
					uint64_t first_sample_time)
{
	char path[64];
	struct copy copy = {
		.entry = {.id = store_private_id(first_sample_time, (uint32_t)process->pid),
			  .kind = STORE_JIT_MAP,
			  .origin = path}};
	AUTO_CLOSE int fd = -1;

	snprintf(path, sizeof(path), JIT_MAP_FORMAT, process->facts.own_pid);
	TRY(error_unless_optional(root_open_file(process->tmp, path_base_name(path), &fd)));
	copy.fd = fd;
	return is_owned_by(fd, process->facts.user) ? make_copy(capture, &copy) : NULL;
}

struct tacho_error *capture_finish(struct capture *capture, uint64_t first_sample_time)
{
	TRY(relay_wait(&capture->copier));
	struct tacho_error *error = TAKE(capture->failure);

	if (first_sample_time) {
		VEC_FOREACH(copy, &capture->at_end) {
			copy->entry.id = store_private_id(first_sample_time, copy->number);
			error = error_first(error, make_copy(capture, copy));
		}
		error = error_first(error, watched_add_descendants(&capture->jit_processes));
		VEC_FOREACH(process, &capture->jit_processes.all)
			error = error_first(error,
					    copy_jit_map(capture, process, first_sample_time));
	}
	capture->lacks_copies |= error || (capture->knows_limit && !capture->limit);
	if (capture->copied)
		error = error_first(error, store_trim(&capture->store, capture->limit));
	capture->copied = 0;
	if (!error || error_is_no_memory(error))
		return error;
	note_error(capture->notes, error_prefix(error, "names will not outlive some files"));
	return NULL;
}

void capture_forget(struct capture *capture)
{
	VEC_FOREACH(copy, &capture->at_end)
		close_fd(&copy->fd);
	VEC_FREE(&capture->at_end);
	watched_free(&capture->jit_processes);
	VEC_FREE(&capture->ids);
	interner_free(&capture->seen);
	arena_free(&capture->arena);
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	pthread_mutex_lock(&capture->lock);
	VEC_FOREACH(copy, &capture->queue)
		close_fd(&copy->fd);
	VEC_FREE(&capture->queue);
	pthread_mutex_unlock(&capture->lock);
	relay_free(&capture->copier);
	pthread_mutex_destroy(&capture->lock);
	capture_forget(capture);
	tacho_error_free(capture->failure);
	store_close(&capture->store);
	free(capture);
}
