/*
 * Runs in the kernel just before a sample is written, and puts the thread's Python frames into the
 * same ring. Functions that are not static are verified once, however often a loop calls them.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "runtime/python/walk_steps.h"

/* bpf_probe_read_user demands one that is compatible with the GPL. */
char licence_name[] SEC("license") = "Dual MIT/GPL";

enum { STEPS_PER_CALL = 32 };

/* The verifier knows the context by this name. */
struct bpf_perf_event_data {
	uint64_t unused;
};

/* libbpf finds these fields in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_code, end_code, start_stack;
};

struct thread_struct {
	unsigned long fsbase; /* x86-64 */
	struct {
		unsigned long tp_value; /* arm64 */
	} uw;
};

struct task_struct {
	struct mm_struct *mm;
	struct thread_struct thread;
};
#pragma clang attribute pop

struct thread_search {
	uint64_t thread_pointer, interpreter, thread;
};

struct scratch {
	struct thread_search search;
	bool is_broken;
	struct python_walk walk;
};

struct code_on_cpu {
	uint64_t code, cpu;
};

#define MAP(name, kind, key_type, value_type, count) \
	struct {                                     \
		__uint(type, BPF_MAP_TYPE_##kind);   \
		__type(key, key_type);               \
		__type(value, value_type);           \
		__uint(max_entries, count);          \
	} name SEC(".maps")

MAP(processes, LRU_HASH, struct python_process_key, struct python_process, 4096);
MAP(thread_states, LRU_HASH, uint64_t, uint64_t, 4096);
MAP(described, LRU_HASH, struct code_on_cpu, uint8_t, 32768);
MAP(scratches, PERCPU_ARRAY, uint32_t, struct scratch, 1);
MAP(code_messages, PERCPU_ARRAY, uint32_t, struct python_code_message, 1);
MAP(outputs, PERF_EVENT_ARRAY, int, int, 0);

STEP bool read_target(const struct python_walk *walk, uint64_t address, void *bytes, uint32_t size)
{
	return bpf_probe_read_user(bytes, size, (const void *)address) == 0;
}

STEP void *first_value(void *map)
{
	return bpf_map_lookup_elem(map, &(uint32_t){0});
}

STEP bool send(struct bpf_perf_event_data *context, struct python_message *message, uint64_t size)
{
	return bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &message->magic,
				     size - sizeof(message->size)) == 0;
}

STEP uint64_t frame_if_own(const struct scratch *scratch, uint64_t thread)
{
	const struct python_walk *walk = &scratch->walk;
	uint64_t id = read_word(walk, thread + walk->process.layout.thread_id);

	return scratch->search.thread_pointer - id < PYTHON_PTHREAD_SIZE_LIMIT
		       ? innermost_frame(walk, thread)
		       : 0;
}

/* Each of these returns whether there is more to do. */
__noinline int try_thread(void)
{
	struct scratch *scratch = first_value(&scratches);

	if (!scratch || !scratch->search.interpreter)
		return false;
	struct thread_search *search = &scratch->search;
	struct python_walk *walk = &scratch->walk;
	const struct python_layout *layout = &walk->process.layout;

	search->thread =
		read_word(walk, search->thread ? search->thread + layout->thread_next
					       : search->interpreter + layout->interpreter_threads);
	if (search->thread)
		walk->frame = frame_if_own(scratch, search->thread);
	else
		search->interpreter =
			read_word(walk, search->interpreter + layout->interpreter_next);
	return !walk->frame;
}

__noinline int try_threads(void)
{
	for (int i = 0; i < STEPS_PER_CALL; i++)
		if (!try_thread())
			return false;
	return true;
}

__noinline int send_code(struct bpf_perf_event_data *context)
{
	struct scratch *scratch = first_value(&scratches);
	struct python_code_message *message = first_value(&code_messages);

	if (!scratch || !message)
		return false;
	struct code_on_cpu key = {.code = scratch->walk.code_hash,
				  .cpu = bpf_get_smp_processor_id()};

	if (bpf_map_lookup_elem(&described, &key))
		return true;
	if (!send(context, &message->head,
		  offsetof(struct python_code_message, lines) +
			  describe_code(&scratch->walk, message)))
		return false;
	bpf_map_update_elem(&described, &key, &(uint8_t){0}, BPF_ANY);
	return true;
}

__noinline int take_frame(struct bpf_perf_event_data *context)
{
	struct scratch *scratch = first_value(&scratches);

	if (!scratch)
		return false;
	enum walk_step step = walk_frame(&scratch->walk);

	scratch->is_broken =
		step == STEP_BROKEN || (step == STEP_OTHER_CODE && !send_code(context));
	return step != STEP_END && !scratch->is_broken;
}

__noinline int take_frames(struct bpf_perf_event_data *context)
{
	for (int i = 0; i < STEPS_PER_CALL; i++)
		if (!take_frame(context))
			return false;
	return true;
}

/* A thread has a state in each interpreter that it runs, and the newest comes first. */
STEP void find_innermost_frame(struct scratch *scratch, uint64_t task)
{
	struct python_walk *walk = &scratch->walk;
	const struct python_layout *layout = &walk->process.layout;
	uint64_t newest = read_word(walk, walk->process.runtime + layout->runtime_interpreters);
	const uint64_t *known = bpf_map_lookup_elem(&thread_states, &task);

	walk->frame = known && read_word(walk, *known + layout->thread_interpreter) == newest
			      ? frame_if_own(scratch, *known)
			      : 0;
	if (walk->frame)
		return;
	scratch->search.interpreter = newest;
	scratch->search.thread = 0;
	for (int i = 0; i < PYTHON_THREAD_LIMIT / STEPS_PER_CALL; i++)
		if (!try_threads())
			break;
	if (walk->frame)
		bpf_map_update_elem(&thread_states, &task, &scratch->search.thread, BPF_ANY);
}

/* Any other result than 1 would drop the sample. */
SEC("perf_event")
int python_frames(struct bpf_perf_event_data *context)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct mm_struct *memory = BPF_CORE_READ(task, mm);
	struct python_process_key key = {.code_start = BPF_CORE_READ(memory, start_code),
					 .code_end = BPF_CORE_READ(memory, end_code),
					 .stack_start = BPF_CORE_READ(memory, start_stack)};
	const struct python_process *process = bpf_map_lookup_elem(&processes, &key);
	struct scratch *scratch = first_value(&scratches);
	uint64_t ids = bpf_get_current_pid_tgid();

	if (!process || !scratch)
		return 1;
	struct python_walk *walk = &scratch->walk;

	walk->process = *process;
	walk->process_id = mix(key.stack_start, ids >> 32);
	walk->stack.count = 0;
	scratch->search.thread_pointer = bpf_core_field_exists(task->thread.fsbase)
						 ? BPF_CORE_READ(task, thread.fsbase)
						 : BPF_CORE_READ(task, thread.uw.tp_value);
	find_innermost_frame(scratch, ids);
	/* Up to half of the steps add no frame. */
	for (int i = 0; i < 2 * PYTHON_DEPTH_LIMIT / STEPS_PER_CALL; i++)
		if (!take_frames(context))
			break;
	uint64_t size = offsetof(struct python_stack_message, frames) +
			walk->stack.count * sizeof(struct python_frame);

	PIN(size);
	if (scratch->is_broken || !walk->stack.count || size < sizeof(walk->stack.head) ||
	    size > sizeof(walk->stack))
		return 1;
	walk->stack.head.magic = PYTHON_STACK_MAGIC;
	walk->stack.is_cut = walk->frame != 0;
	send(context, &walk->stack.head, size);
	return 1;
}
