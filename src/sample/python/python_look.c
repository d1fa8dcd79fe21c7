/* Reads a blocked thread's frames from outside, with the steps that the BPF program takes. */
#include "base/clock.h"
#include "base/file.h"
#include "runtime/python/walk_steps.h"
#include "sample/python/python_state.h"

#include <stdio.h>
#include <sys/uio.h>

/* Here, a walk's process_id is the PID. */
STEP bool read_target(const struct python_walk *walk, uint64_t address, void *bytes, uint32_t size)
{
	struct iovec here = {.iov_base = bytes, .iov_len = size};
	struct iovec there = {.iov_base = (void *)(uintptr_t)address, .iov_len = size};

	return process_vm_readv((pid_t)walk->process_id, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* As the thread itself knows it, in its own PID namespace. */
static uint32_t own_thread_id(int32_t tid)
{
	char path[64], status[4096], *end;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	char *at = file_read_value(AT_FDCWD, path, status, sizeof(status))
			   ? strstr(status, "\nNSpid:")
			   : NULL;

	if (!at || !(end = strchr(at + 1, '\n')))
		return (uint32_t)tid;
	*end = 0;
	return (uint32_t)strtoul(strrchr(at, '\t') ?: end, NULL, 10);
}

/* Only the kernel knows a thread's pointer, but a pthread holds its thread's ID. */
static struct tacho_error *list_state(struct python_sampler *python, const struct python_walk *walk,
				      uint64_t state)
{
	/* In glibc's, and in musl's. */
#ifdef __x86_64__
	static const uint16_t id_offsets[] = {0x2d0, 0x30};
#else
	static const uint16_t id_offsets[] = {0xd0, 0x20};
#endif
	uint64_t pthread = read_word(walk, state + walk->process.layout.thread_id);

	for (size_t i = 0; i < ARRAY_SIZE(id_offsets); i++)
		TRY(VEC_PUSH(&python->looked.states,
			     (struct python_thread_state){
				     .address = state,
				     .tid = (uint32_t)read_word(walk, pthread + id_offsets[i])}));
	return NULL;
}

/* A process's threads are looked at in a row, so one list serves them all. */
static struct tacho_error *list_states(struct python_sampler *python,
				       const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t interpreter =
		read_word(walk, walk->process.runtime + layout->runtime_interpreters);
	uint64_t state = 0;

	if (python->looked.pid == walk->process_id &&
	    clock_now() - python->looked.at < NS_PER_SECOND)
		return NULL;
	python->looked.states.count = 0;
	for (int i = 0; interpreter && i < PYTHON_THREAD_LIMIT; i++) {
		state = read_word(walk, state ? state + layout->thread_next
					      : interpreter + layout->interpreter_threads);
		if (state)
			TRY(list_state(python, walk, state));
		else
			interpreter = read_word(walk, interpreter + layout->interpreter_next);
	}
	python->looked.pid = walk->process_id;
	python->looked.at = clock_now();
	return NULL;
}

static struct tacho_error *walk_thread(struct python_sampler *python, struct python_walk *walk,
				       struct out *frames)
{
	AUTO_FREE struct python_code_message *code = calloc(1, sizeof(*code));
	enum walk_step step = STEP_SAME_CODE;

	TRY_ALLOC(code);
	for (int i = 0; step != STEP_END && i < 2 * PYTHON_DEPTH_LIMIT; i++) {
		step = walk_frame(walk);
		if (step == STEP_BROKEN)
			return NULL;
		if (step != STEP_OTHER_CODE || map_find(&python->codes.by_hash, walk->code_hash))
			continue;
		describe_code(walk, code);
		TRY(python_code_add(&python->codes, code, sizeof(*code)));
	}
	walk->stack.is_cut = walk->frame != 0;
	python_code_encode_stack(&python->codes, &walk->stack, sizeof(walk->stack), frames);
	return out_flush(frames);
}

struct tacho_error *python_look_at_thread(const struct sampler *sampler, int32_t pid, int32_t tid,
					  const struct record_sink *sink, struct out *frames)
{
	struct python_sampler *python = sampler->python;
	const struct python_instance *instance = python ? python_instance_of(python, pid) : NULL;

	if (!instance || instance->problem)
		return NULL;
	AUTO_FREE struct python_walk *walk = calloc(1, sizeof(*walk));
	uint32_t own_id = own_thread_id(tid);

	TRY_ALLOC(walk);
	walk->process = instance->process;
	walk->process_id = (uint64_t)pid;
	TRY(list_states(python, walk));
	VEC_FOREACH(state, &python->looked.states)
		if (state->tid == own_id && !walk->frame)
			walk->frame = innermost_frame(walk, state->address);
	TRY(walk_thread(python, walk, frames));
	return python_tell_functions(python, sink);
}
