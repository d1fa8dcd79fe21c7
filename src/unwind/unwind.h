/* Walks the copy of a user stack that a sample carries. */
#pragma once

#include "base/out.h"
#include "perfdata/format/own_records.h"
#include "process/table.h"

#include <pthread.h>

/* The largest copy holds no more frames of 16 bytes, the least that keeps a stack aligned. */
enum { UNWIND_FRAME_LIMIT = 4096 };

enum unwind_end {
	UNWIND_NO_STACK, /* no user registers, as in a kernel thread */
	UNWIND_WHOLE,    /* it reached the thread's entry */
	UNWIND_JOINED, /* the copy ran out, and an earlier stack of the thread supplied the rest */
	UNWIND_CUT,    /* the copy ran out, or the room for frames */
	UNWIND_STUCK,  /* neither a table nor a frame pointer led further */
	UNWIND_END_COUNT,
};

struct unwound_stack {
	/*
	 * Leaf first, as in the kernel's call chains: the instruction pointer, then return
	 * addresses. Code that a signal interrupted has one added, so that every caller is at its
	 * address less one.
	 */
	uint64_t addresses[UNWIND_FRAME_LIMIT];
	size_t count;
	enum unwind_end end;
	enum stack_cause cause; /* when cut or stuck */
	uint64_t needed_bytes;  /* when cut: as in struct stack_counts */
};

struct unwinder;

struct unwinder_options {
	const char *arch; /* as uname gives it; NULL: this machine's */
	bool join_cut_stacks;
	/* Of unwinders that work side by side, while the table stands still; else NULL. */
	pthread_mutex_t *lock;
};

MUST_CHECK struct tacho_error *unwinder_create(struct process_table *table,
					       const struct unwinder_options *options,
					       struct unwinder **unwinder);
void unwinder_destroy(struct unwinder *unwinder);
DEFINE_AUTO(struct unwinder, unwinder_destroy)

/* Fails only for lack of memory. */
MUST_CHECK struct tacho_error *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
					     const struct sample *sample,
					     struct unwound_stack *stack);

/*
 * The two halves of that. The first appends what the sample alone shows to `begun`, in whole words,
 * and may run on any unwinder. The second takes that, and what it knows of earlier samples.
 */
MUST_CHECK struct tacho_error *unwind_begin(struct unwinder *unwinder, const struct thread *thread,
					    const struct sample *sample,
					    struct unwound_stack *stack, struct out *begun);
MUST_CHECK struct tacho_error *unwind_finish(struct unwinder *unwinder, const struct thread *thread,
					     const struct sample *sample, const void *begun,
					     struct unwound_stack *stack);

/*
 * For a chain of at least one user address that the kernel took from frame pointers: the return
 * address that belongs after the first, where only the sample's link register has it, or else 0.
 */
MUST_CHECK struct tacho_error *unwind_skipped_caller(struct unwinder *unwinder,
						     const struct thread *thread,
						     const struct sample *sample,
						     const uint64_t *chain, size_t length,
						     uint64_t *caller);
