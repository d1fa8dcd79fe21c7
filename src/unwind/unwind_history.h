/*
 * Remembers each thread's last whole stack, to complete one whose copy ran out. The outer frames
 * are taken over only from the sample just before, only if the last frame that was reached is in it
 * with the same stack pointer, return address and saved registers, and only if no frame from there
 * outwards was ever seen with other callers.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "process/table.h"

struct frame_mark {
	uint64_t sp, address;
	uint32_t registers; /* a hash of those that calls preserve */
	uint32_t callers;   /* a hash of the addresses from here outwards; set by the history */
};

enum { REMEMBERED_THREADS = 512 };

struct thread_history {
	uint64_t serial;
	uint64_t outermost_sp;         /* 0: no stack of the thread was whole yet */
	VEC(struct frame_mark) frames; /* outermost first; empty if the last stack was not whole */
};

/* All zeros is an empty one. */
struct unwind_history {
	struct thread_history threads[REMEMBERED_THREADS];
	struct map callers_by_frame;
};

struct thread_history *history_of(struct unwind_history *history, const struct thread *thread);

/* How many of the thread's remembered frames lie outside this one; 0 if a join is not sound. */
size_t history_find_callers(const struct unwind_history *history,
			    const struct thread_history *thread, const struct frame_mark *frame);

/* Keeps `joined` outer frames, and puts these, which come leaf first, inside them. */
MUST_CHECK struct tacho_error *history_remember(struct unwind_history *history,
						struct thread_history *thread, size_t joined,
						const struct frame_mark *frames, size_t count);

void history_free(struct unwind_history *history);
