/* Threads and processes through fork, exec and exit, and what other records add to their calls. */
#include "analysis/syscall/tracer_state.h"

#include "analysis/syscall/effects.h"
#include "analysis/syscall/proc_descriptors.h"
#include "base/text.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>

/* In a tracepoint's common_flags. */
enum { IN_INTERRUPT = 0x18 };

struct traced_thread *traced_thread_find(const struct tracer *tracer, int32_t tid)
{
	const uint32_t *index = map_find(&tracer->thread_by_tid, (uint32_t)tid);

	return index ? &tracer->threads.items[*index] : NULL;
}

static struct tacho_error *find_process(struct tracer *tracer, int32_t pid, uint32_t *index)
{
	const uint32_t *found = map_find(&tracer->process_by_pid, (uint32_t)pid);
	u32_vec *spare = &tracer->spare_processes;

	if (found) {
		*index = *found;
		return NULL;
	}
	*index = spare->count ? spare->items[--spare->count] : (uint32_t)tracer->processes.count;
	TRY(VEC_EXTEND_TO(&tracer->processes, (size_t)*index + 1));
	tracer->processes.items[*index] = (struct traced_process){.has_unseen_threads = true};
	return map_put(&tracer->process_by_pid, (uint32_t)pid, *index);
}

static struct tacho_error *end_thread(struct tracer *tracer, int32_t tid, uint64_t time)
{
	struct traced_thread *thread = traced_thread_find(tracer, tid);

	if (!thread)
		return NULL;
	TRY(tracer_drop_call(tracer, thread));
	free(TAKE(thread->program));
	map_remove(&tracer->thread_by_tid, (uint32_t)tid);
	tracer->latest_thread = NULL;
	TRY(VEC_PUSH(&tracer->spare_threads, (uint32_t)(thread - tracer->threads.items)));
	if (--tracer->processes.items[thread->process].threads)
		return NULL;
	descriptors_exit(&tracer->descriptors, thread->pid, time);
	map_remove(&tracer->process_by_pid, (uint32_t)thread->pid);
	return VEC_PUSH(&tracer->spare_processes, thread->process);
}

OUT_OF_LINE static struct tacho_error *add_thread(struct tracer *tracer, int32_t pid, int32_t tid,
						  struct traced_thread **thread)
{
	u32_vec *spare = &tracer->spare_threads;
	uint32_t process;

	TRY(end_thread(tracer, tid, 0));
	TRY(find_process(tracer, pid, &process));
	uint32_t index =
		spare->count ? spare->items[--spare->count] : (uint32_t)tracer->threads.count;
	tracer->latest_thread = NULL;
	TRY(VEC_EXTEND_TO(&tracer->threads, (size_t)index + 1));
	ASSUME(tracer->threads.items);
	*thread = &tracer->threads.items[index];
	**thread = (struct traced_thread){.pid = pid, .tid = tid, .process = process};
	tracer->processes.items[process].threads++;
	return map_put(&tracer->thread_by_tid, (uint32_t)tid, index);
}

struct tacho_error *traced_thread_of(struct tracer *tracer, int32_t pid, int32_t tid,
				     struct traced_thread **thread)
{
	*thread = traced_thread_find(tracer, tid);
	TRY(*thread && (*thread)->pid == pid ? NULL : add_thread(tracer, pid, tid, thread));
	tracer->latest_thread = *thread;
	return NULL;
}

/* The thread's call, if its entry is known and nothing has been lost since. */
static struct trace_entry *call_of(const struct tracer *tracer, int32_t tid)
{
	struct traced_thread *thread = traced_thread_find(tracer, tid);

	return thread && thread->is_in_call && thread->losses == tracer->losses ? &thread->call
										: NULL;
}

static struct tacho_error *apply_clone_flags(struct tracer *tracer, int32_t pid, int32_t child,
					     uint64_t flags)
{
	const uint64_t both = CLONE_FILES | CLONE_FS;
	struct descriptor_table *table;

	TRY(descriptors_of(&tracer->descriptors, pid, &table));
	table->is_complete &= !(flags & CLONE_PIDFD);
	/* A table is a process's here, and holds its folder too. */
	if ((flags & both) == (flags & CLONE_THREAD ? both : 0))
		return NULL;
	descriptor_table_abandon(table);
	if (flags & CLONE_THREAD)
		return NULL;
	TRY(descriptors_of(&tracer->descriptors, child, &table));
	descriptor_table_abandon(table);
	return NULL;
}

static struct tacho_error *pass_on_descriptors(struct tracer *tracer,
					       const struct task_record *task)
{
	const struct trace_entry *call = call_of(tracer, task->parent_tid);
	const char *name = call ? call->signature->name : "";
	struct descriptor_table *table;

	if (task->pid == task->tid)
		TRY(descriptors_fork(&tracer->descriptors, task->parent_pid, task->pid,
				     call ? call->start : task->time));
	if (text_equal(name, "clone"))
		return apply_clone_flags(tracer, task->parent_pid, task->tid, call->arguments[0]);
	if (tracer->has_task_flags || task->pid != task->tid || text_ends_with(name, "fork"))
		return NULL;
	/* clone3 has its flags in memory, and they may ask for a pidfd. */
	TRY(descriptors_of(&tracer->descriptors, task->parent_pid, &table));
	table->is_complete = false;
	return NULL;
}

static struct tacho_error *take_fork(struct tracer *tracer, const struct task_record *task)
{
	struct traced_thread *child;

	TRY(add_thread(tracer, task->pid, task->tid, &child));
	child->is_newborn = true;
	child->losses = tracer->losses;
	if (task->pid == task->tid) {
		const uint32_t *parent =
			map_find(&tracer->process_by_pid, (uint32_t)task->parent_pid);
		struct traced_process *process = &tracer->processes.items[child->process];

		process->is_32_bit = parent && tracer->processes.items[*parent].is_32_bit;
		process->has_unseen_threads = false;
	}
	return tracer->totals.follows_descriptors ? pass_on_descriptors(tracer, task) : NULL;
}

/* The thread that calls exec is the only one left, and takes the id of the process. */
static struct tacho_error *take_exec(struct tracer *tracer, int32_t pid, uint64_t time)
{
	struct descriptor_table *table;
	struct traced_thread *leader;

	TRY(traced_thread_of(tracer, pid, pid, &leader));
	struct traced_process *process = &tracer->processes.items[leader->process];
	for (size_t i = 0; i < tracer->threads.count && process->threads > 1; i++) {
		struct traced_thread *other = &tracer->threads.items[i];

		if (other == leader || other->pid != pid ||
		    traced_thread_find(tracer, other->tid) != other)
			continue;
		if (other->is_in_call && text_starts_with(other->call.signature->name, "execve")) {
			TRY(tracer_drop_call(tracer, leader));
			leader->call = other->call;
			leader->losses = other->losses;
			leader->is_in_call = true;
			other->call = (struct trace_entry){0};
			other->is_in_call = false;
		}
		TRY(end_thread(tracer, other->tid, time));
	}
	process->is_32_bit = process->has_unseen_threads = false;
	TRY(descriptors_of(&tracer->descriptors, pid, &table));
	descriptor_table_exec(table, time);
	return NULL;
}

static struct tacho_error *take_mapping(struct tracer *tracer, const struct mmap_record *mmap)
{
	const struct trace_entry *call = call_of(tracer, mmap->tid);
	struct traced_thread *thread;

	/* The kernel maps it for every program, and that low only for one of 32 bits. */
	if (text_equal(mmap->path, "[vdso]") && mmap->start <= UINT32_MAX) {
		TRY(traced_thread_of(tracer, mmap->pid, mmap->tid, &thread));
		tracer->processes.items[thread->process].is_32_bit = true;
		tracer->totals.has_32_bit_program = true;
		descriptors_exit(&tracer->descriptors, mmap->pid, 0);
		return NULL;
	}
	if (!call || !call->files[0] || call->files[0]->is_settled || mmap->path[0] != '/' ||
	    mmap->path[1] == '/' || !text_equal(call->signature->name, "mmap"))
		return NULL;
	return open_file_settle(call->files[0], mmap->path);
}

struct tacho_error *take_task_record(struct tracer *tracer, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	switch (record->header->type) {
	case PERF_RECORD_FORK:
		/* Those without a time stand for tasks that were already there. */
		return record->time && record_decode_task(record, &task) ? take_fork(tracer, &task)
									 : NULL;
	case PERF_RECORD_EXIT:
		return record_decode_task(record, &task)
			       ? end_thread(tracer, task.tid, record->time)
			       : NULL;
	case PERF_RECORD_COMM:
		return record->time && record_decode_comm(record, &comm) && comm.exec
			       ? take_exec(tracer, comm.pid, record->time)
			       : NULL;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return record_decode_mmap(record, &mmap) ? take_mapping(tracer, &mmap) : NULL;
	default:
		return NULL;
	}
}

static struct tacho_error *take_program(struct tracer *tracer, const struct trace_source *source,
					const struct sample *sample)
{
	struct traced_thread *thread;
	size_t size = 0;
	const char *path = source_bytes(source, sample, "filename", &size);

	if (!path)
		return NULL;
	TRY(traced_thread_of(tracer, sample->pid, sample->tid, &thread));
	free(thread->program);
	TRY_ALLOC(thread->program = entry_text_new(path, strnlen(path, size), false));
	return NULL;
}

static struct socket_end read_end(const struct trace_source *source, const struct sample *sample,
				  const char *address, const char *port)
{
	struct socket_end end = {.port = (uint16_t)source_number(source, sample, port)};
	size_t size = 0;
	const char *bytes = source_bytes(source, sample, address, &size);

	if (bytes)
		memcpy(end.address, bytes, MIN(size, sizeof(end.address)));
	return end;
}

/* Whether a change of state outside an interrupt is that of the call's own socket. */
static bool changes_own_socket(const struct trace_entry *call, uint64_t from, uint64_t to)
{
	const char *name = call->signature->name;

	if (text_equal(name, "connect"))
		return to == TCP_SYN_SENT;
	if (text_equal(name, "listen"))
		return to == TCP_LISTEN;
	return (text_equal(name, "close") || text_equal(name, "shutdown")) &&
	       (to == TCP_FIN_WAIT1 || to == TCP_LAST_ACK || from == TCP_LISTEN);
}

static struct tacho_error *take_peer(struct tracer *tracer, const struct trace_source *source,
				     const struct sample *sample)
{
	const struct trace_entry *call = call_of(tracer, sample->tid);
	struct traced_thread *thread = traced_thread_find(tracer, sample->tid);
	uint64_t socket = source_number(source, sample, "skaddr");
	uint64_t state = source_number(source, sample, "newstate");

	if (!call || !call->files[0] || call->files[0]->is_settled ||
	    source_number(source, sample, "protocol") != IPPROTO_TCP)
		return NULL;
	if (!thread->socket && !(source_number(source, sample, "common_flags") & IN_INTERRUPT) &&
	    changes_own_socket(call, source_number(source, sample, "oldstate"), state))
		thread->socket = socket;
	if (!socket || socket != thread->socket)
		return NULL;

	bool is_v6 = source_number(source, sample, "family") == AF_INET6;
	struct socket_end ends[] = {
		read_end(source, sample, is_v6 ? "saddr_v6" : "saddr", "sport"),
		read_end(source, sample, is_v6 ? "daddr_v6" : "daddr", "dport")};
	/* The port is chosen only after the first change. */
	if (state == TCP_SYN_SENT)
		ends[0].port = 0;
	if (!ends[0].port && !ends[1].port)
		return NULL;
	tracer->text.length = 0;
	write_socket_name(&tracer->text, is_v6 ? "TCPv6" : "TCP", is_v6 ? AF_INET6 : AF_INET, ends);
	TRY(out_flush(&tracer->text));
	TRY(open_file_settle(call->files[0], out_string(&tracer->text)));
	call->files[0]->is_socket = true;
	call->files[0]->is_settled = ends[0].port;
	return NULL;
}

struct tacho_error *take_call_detail(struct tracer *tracer, const struct trace_source *source,
				     const struct sample *sample)
{
	if (source->role == SOURCE_EXEC)
		return take_program(tracer, source, sample);
	if (!tracer->totals.follows_descriptors)
		return NULL;
	if (source->role == SOURCE_SOCKET)
		return take_peer(tracer, source, sample);
	return apply_clone_flags(tracer, sample->pid, (int32_t)source_number(source, sample, "pid"),
				 source_number(source, sample, "clone_flags"));
}
