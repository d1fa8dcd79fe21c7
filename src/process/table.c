#include "process/table.h"

#include "base/text.h"
#include "perfdata/format/cursor.h"
#include "process/images.h"
#include "process/moved_text.h"

#include <stdio.h>
#include <sys/mman.h>

/* A thread is still sampled for a moment after its exit record, so the latest ones are kept. */
#define EXITED_THREADS_KEPT 2048
#define RECENT_THREADS 64

struct process_table {
	struct symbolizer *symbolizer;
	struct images images;
	VEC(struct thread *) threads; /* with spare ones, which have no space */
	u32_vec spare_threads;
	struct map thread_by_tid;
	struct thread *recent[RECENT_THREADS]; /* by the low bits of the tid */
	int32_t exited[EXITED_THREADS_KEPT];
	size_t exits;
	struct mapping kernel; /* apart, since old recordings have it span the modules */
	struct address_space *modules;
	struct interner names;
	struct map cgroup_names;
	uint64_t versions;
	struct arena arena;
};

struct tacho_error *process_table_create(const struct recording_info *info,
					 struct symbolizer *symbolizer,
					 struct process_table **result)
{
	AUTO(process_table_destroy_p) struct process_table *table = calloc(1, sizeof(*table));

	TRY_ALLOC(table);
	table->symbolizer = symbolizer;
	table->images.info = info;
	TRY(address_space_create(&table->versions, &table->modules));
	*result = TAKE(table);
	return NULL;
}

void process_table_destroy(struct process_table *table)
{
	if (!table)
		return;
	VEC_FOREACH(thread, &table->threads)
		address_space_release((*thread)->space);
	address_space_release(table->modules);
	VEC_FREE(&table->threads);
	VEC_FREE(&table->spare_threads);
	map_free(&table->thread_by_tid);
	map_free(&table->cgroup_names);
	interner_free(&table->names);
	images_free(&table->images);
	arena_free(&table->arena);
	free(table);
}

static struct thread *find_thread(const struct process_table *table, int32_t tid)
{
	const uint32_t *index = map_find(&table->thread_by_tid, (uint32_t)tid);

	return index ? table->threads.items[*index] : NULL;
}

static struct tacho_error *set_comm(struct process_table *table, struct thread *thread,
				    const char *comm)
{
	TRY(intern_string(&table->names, comm, &thread->comm_id));
	thread->comm = process_table_name(table, thread->comm_id);
	return NULL;
}

static struct tacho_error *add_spare_thread(struct process_table *table)
{
	struct thread *thread = arena_alloc(&table->arena, sizeof(*thread));

	TRY_ALLOC(thread);
	TRY(VEC_PUSH(&table->threads, thread));
	return VEC_PUSH(&table->spare_threads, (uint32_t)table->threads.count - 1);
}

/* Replaces any thread of that tid. It joins `space`, or gets an empty one if that is NULL. */
static struct tacho_error *start_thread(struct process_table *table, struct thread wanted,
					struct thread **result)
{
	struct thread *thread = find_thread(table, wanted.tid);
	char placeholder[16];

	snprintf(placeholder, sizeof(placeholder), ":%d", wanted.tid);
	TRY(set_comm(table, &wanted,
		     wanted.comm  ? wanted.comm
		     : wanted.tid ? placeholder
				  : "swapper"));
	if (!thread) {
		if (!table->spare_threads.count)
			TRY(add_spare_thread(table));
		uint32_t index = table->spare_threads.items[--table->spare_threads.count];
		TRY(map_put(&table->thread_by_tid, (uint32_t)wanted.tid, index));
		thread = table->threads.items[index];
	}
	if (wanted.space)
		address_space_share(wanted.space);
	else
		TRY(address_space_create(&table->versions, &wanted.space));
	address_space_release(thread->space);
	wanted.serial = ++table->versions;
	*thread = wanted;
	*result = thread;
	return NULL;
}

OUT_OF_LINE static struct tacho_error *
find_or_start_thread(struct process_table *table, int32_t pid, int32_t tid, struct thread **thread)
{
	struct thread *found = find_thread(table, tid), *leader = NULL;

	/* Late in its exit, a thread's pid reads as -1. */
	if (!found || (found->pid != pid && pid != -1)) {
		if (pid != tid && pid != -1)
			TRY(process_table_thread(table, pid, pid, &leader));
		const char *comm = found && !found->exited ? found->comm : NULL;
		TRY(start_thread(table,
				 (struct thread){.pid = pid,
						 .tid = tid,
						 .comm = comm,
						 .space = leader ? leader->space : NULL},
				 &found));
	}
	*thread = table->recent[(uint32_t)tid % RECENT_THREADS] = found;
	return NULL;
}

struct tacho_error *process_table_thread(struct process_table *table, int32_t pid, int32_t tid,
					 struct thread **thread)
{
	*thread = table->recent[(uint32_t)tid % RECENT_THREADS];
	if (UNLIKELY(!*thread || (*thread)->tid != tid || (*thread)->pid != pid))
		return find_or_start_thread(table, pid, tid, thread);
	return NULL;
}

const struct thread *process_table_known_thread(const struct process_table *table, int32_t pid,
						int32_t tid)
{
	const struct thread *thread = find_thread(table, tid);

	return thread && thread->pid == pid ? thread : NULL;
}

int32_t process_changed_by(const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);
	int32_t pid = (int32_t)cursor_u32(&body);

	if (header->type == PERF_RECORD_FORK)
		return (int32_t)cursor_u32(&body) != pid ? pid : -1;
	if (header->type == PERF_RECORD_COMM)
		return header->misc & PERF_RECORD_MISC_COMM_EXEC ? pid : -1;
	return header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2 ? pid : -1;
}

static struct tacho_error *apply_fork(struct process_table *table, const struct task_record *fork,
				      uint64_t time, bool already_running)
{
	struct thread *parent = find_thread(table, fork->parent_tid), *leader = NULL, *child;

	if (parent && parent->pid != fork->parent_pid)
		parent = NULL;
	if (parent && parent->tid == fork->tid)
		return NULL;
	if (fork->pid != fork->tid && (!parent || parent->pid != fork->pid))
		TRY(process_table_thread(table, fork->pid, fork->pid, &leader));
	else if (fork->pid != fork->tid)
		leader = parent;
	const char *comm = parent && parent->comm[0] != ':' ? parent->comm : NULL;
	TRY(start_thread(table,
			 (struct thread){.pid = fork->pid,
					 .tid = fork->tid,
					 .comm = comm,
					 .space = leader ? leader->space : NULL},
			 &child));
	if (leader || !parent || already_running)
		return NULL;
	struct image *generated = address_space_generated(parent->space);

	if (generated)
		TRY(images_fork(&table->images, generated, fork->pid, time, &generated));
	address_space_inherit(child->space, parent->space, generated);
	return NULL;
}

static struct tacho_error *apply_exit(struct process_table *table, int32_t tid)
{
	struct thread *thread = find_thread(table, tid);
	int32_t *slot = &table->exited[table->exits % EXITED_THREADS_KEPT];

	if (!thread || thread->exited)
		return NULL;
	struct thread *oldest =
		table->exits++ >= EXITED_THREADS_KEPT ? find_thread(table, *slot) : NULL;
	if (oldest && oldest->exited) {
		TRY(VEC_PUSH(&table->spare_threads,
			     *map_find(&table->thread_by_tid, (uint32_t)*slot)));
		map_remove(&table->thread_by_tid, (uint32_t)*slot);
		address_space_release(TAKE(oldest->space));
		table->recent[(uint32_t)*slot % RECENT_THREADS] = NULL;
	}
	*slot = tid;
	thread->exited = true;
	return NULL;
}

static struct tacho_error *apply_comm(struct process_table *table, const struct comm_record *comm)
{
	struct thread *thread;

	TRY(process_table_thread(table, comm->pid, comm->tid, &thread));
	thread->exited = false;
	if (comm->exec) {
		thread->serial = ++table->versions;
		address_space_exec(thread->space);
	}
	return set_comm(table, thread, comm->name);
}

static struct tacho_error *apply_mmap(struct process_table *table, const struct record *record,
				      const struct mmap_record *mmap)
{
	uint8_t cpumode = record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapping mapping = {.start = mmap->start, .executable = mmap->protection & PROT_EXEC};
	struct thread *thread;

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (__builtin_add_overflow(mmap->start, mmap->length, &mapping.end))
		mapping.end = UINT64_MAX;
	TRY(images_find(&table->images, mmap, cpumode == PERF_RECORD_MISC_KERNEL, &mapping.image));

	enum object_kind kind = mapping.image->key.kind;
	if (kind == OBJECT_KERNEL) {
		/* Where kernel addresses were hidden from the recorder, the range is empty. */
		mapping.end = mapping.end ? mapping.end : UINT64_MAX;
		table->kernel = mapping;
		/* At once, since it tells the vDSO and the modules whether this is the same kernel.
		 */
		return image_object(table, mapping.image, &(struct object *){NULL});
	}
	if (kind == OBJECT_MODULE)
		return address_space_map(table->modules, mapping);
	mapping.to_file_offset = mmap->file_offset - mmap->start;
	if (mmap->flags & MAP_SHARED)
		mapping.shared_file =
			hash_mix(hash_mix(hash_bytes(mmap->path, strlen(mmap->path)), mmap->inode),
				 (uint64_t)mmap->major << 32 | mmap->minor) |
			1;
	if (kind == OBJECT_FILE || kind == OBJECT_VDSO)
		mapping.to_position = (kind == OBJECT_FILE ? mmap->file_offset : 0) - mmap->start;
	if (kind == OBJECT_FILE && is_jitdump_path(mmap->path))
		TRY(symbolizer_map_jitdump(table->symbolizer, mmap->pid, mmap->path, record->time));
	TRY(process_table_thread(table, mmap->pid, mmap->tid, &thread));
	return map_keeping_moved_text(table, thread->space, mapping, record->time);
}

/* A BPF program or a trampoline: an object of its own, whose only name is the record's. */
static struct tacho_error *apply_kernel_symbol(struct process_table *table, struct cursor *body)
{
	struct mmap_record mmap = {
		.start = cursor_u64(body), .length = cursor_u32(body), .protection = PROT_EXEC};
	uint16_t type_and_flags[2] = {0};

	cursor_copy(body, type_and_flags, sizeof(type_and_flags));
	mmap.path = cursor_text(body);
	struct mapping mapping = {
		.start = mmap.start, .end = mmap.start + mmap.length, .executable = true};
	if (body->overrun)
		return NULL;
	if (!(type_and_flags[1] & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
		TRY(images_find(&table->images, &mmap, true, &mapping.image));
		mapping.image->only_symbol = (struct symbol){
			.name = mapping.image->long_name, .start = mmap.start, .size = mmap.length};
	}
	return address_space_map(table->modules, mapping);
}

static struct tacho_error *apply_cgroup(struct process_table *table, struct cursor *body)
{
	uint64_t cgroup = cursor_u64(body);
	uint32_t name;

	TRY(intern_string(&table->names, cursor_text(body), &name));
	return map_put(&table->cgroup_names, cgroup, name);
}

struct tacho_error *process_table_apply(struct process_table *table, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return record_decode_mmap(record, &mmap) ? apply_mmap(table, record, &mmap) : NULL;
	case PERF_RECORD_COMM:
		return record_decode_comm(record, &comm) ? apply_comm(table, &comm) : NULL;
	case PERF_RECORD_FORK:
		return record_decode_task(record, &task)
			       ? apply_fork(table, &task, record->time,
					    header->misc & PERF_RECORD_MISC_FORK_EXEC)
			       : NULL;
	case PERF_RECORD_EXIT:
		return record_decode_task(record, &task) ? apply_exit(table, task.tid) : NULL;
	case PERF_RECORD_KSYMBOL:
		return apply_kernel_symbol(table, &body);
	case PERF_RECORD_CGROUP:
		return apply_cgroup(table, &body);
	default:
		return NULL;
	}
}

const struct mapping *process_table_find_kernel(const struct process_table *table, uint64_t address)
{
	const struct mapping *module = address_space_find(table->modules, address);

	if (module || address < table->kernel.start || address >= table->kernel.end)
		return module;
	return &table->kernel;
}

struct image *process_table_image(const struct process_table *table, size_t index)
{
	return index < table->images.all.count ? table->images.all.items[index] : NULL;
}

const struct runtime *process_table_runtime(const struct process_table *table,
					    const struct image *image)
{
	return images_runtime(&table->images, image);
}

const char *process_table_name(const struct process_table *table, uint32_t comm_id)
{
	return interned_bytes(&table->names, comm_id);
}

const char *process_table_cgroup(const struct process_table *table, uint64_t id)
{
	const uint32_t *name = map_find(&table->cgroup_names, id);

	return name ? interned_bytes(&table->names, *name) : NULL;
}

struct tacho_error *process_table_source_image(struct process_table *table, const char *path,
					       struct image **image)
{
	return images_find_source(&table->images, path, image);
}

struct tacho_error *image_object(struct process_table *table, struct image *image,
				 struct object **object)
{
	for (struct image *next = image, *child = NULL; next;
	     child = next, next = next->forked_from) {
		bool is_known = next->object;

		if (!is_known) {
			TRY(images_complete(&table->images, next));
			TRY(symbolizer_object(table->symbolizer, &next->key, &next->object));
		}
		if (child)
			object_set_forked(child->object, next->object, child->forked_at);
		if (is_known)
			break;
	}
	*object = image->object;
	return NULL;
}
