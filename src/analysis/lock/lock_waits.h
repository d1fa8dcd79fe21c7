/*
 * Waits for the kernel's locks, from lock:contention_begin and _end, and for programs' locks, from
 * the futex system call. Whoever wakes a futex's waiter has just released it, and is its holder.
 */
#pragma once

#include "analysis/lock/lock_site.h"
#include "analysis/sched/interval_sum.h"
#include "stream/tracepoint_roles.h"

enum lock_grouping { BY_LOCK_CALLER, BY_LOCK_ADDRESS, BY_WAITING_THREAD, BY_HOLDING_THREAD };

struct lock_options {
	enum lock_grouping grouping;
	bool combines_names; /* by address: locks of one name are one */
	/* Each is a list with commas, or NULL. */
	const char *types, *locks, *functions;
	int stack_skip; /* 0: as many frames as are the lock's own */
};

/* A thread, and where it took or released a lock. All zeros is nobody. */
struct lock_party {
	const char *comm;
	int32_t pid, tid;
	uint32_t caller; /* a frame, or NO_FRAME */
};

struct lock_holder {
	struct lock_party party; /* the first such */
	uint64_t count, total;
};

struct lock_row {
	struct interval_sum waits;
	uint64_t unfinished; /* of those, at the end of the recording */
	/* Of the longest wait. The party is its holder where rows are by holder. */
	struct lock_party party;
	const char *type, *name; /* the name may be NULL */
	uint64_t address;
	uint32_t stack; /* in lock_waits.stacks */
	bool is_futex;
	VEC(struct lock_holder) holders; /* by command and function */
};

struct open_lock_wait {
	uint64_t start, address;
	struct lock_party waiter, holder;
	const char *type;
	uint32_t stack, lock;
	bool is_futex;
};

struct lock_waiter {
	VEC(struct open_lock_wait) waits; /* a lock's slow path may wait for another */
};

struct known_lock {
	const char *name;
	u32_vec queue; /* the waiters that no wake-up has been credited to */
	struct lock_party last_waker;
	uint64_t woken_at;
};

/* All zeros is an empty one. */
struct lock_waits {
	VEC(struct lock_row) rows;
	struct stream *stream;
	struct interner stacks;
	struct interval_sum signals; /* waits for conditions, which are left out unless asked for */
	uint64_t unpaired, unfinished;

	struct lock_options options;
	struct filter filter;
	string_vec types, locks, functions;
	struct tracepoint_roles roles;
	struct interner row_keys, lock_keys, names;
	struct map waiter_by_tid;
	VEC(struct lock_waiter) waiters;
	VEC(struct known_lock) known_locks;
	VEC(struct lock_site) sites; /* by stack, for futexes; no type: not yet known */
	uint64_t now;
	struct arena arena;
};

MUST_CHECK struct tacho_error *lock_types_check(const char *types);
/* Reads the whole stream, and applies its filter to the results. */
MUST_CHECK struct tacho_error *lock_waits_load(struct lock_waits *waits, struct stream *stream,
					       const struct lock_options *options);
void lock_waits_state_trust(const struct lock_waits *waits, const struct notes *notes);
void lock_waits_free(struct lock_waits *waits);

static inline const uint32_t *lock_stack(const struct lock_waits *waits, uint32_t stack,
					 size_t *depth)
{
	*depth = waits->stacks.keys.items[stack].size / sizeof(uint32_t);
	return interned_bytes(&waits->stacks, stack);
}

/* Counts a wait that ends now, if the options choose it. For lock_waits.c. */
MUST_CHECK struct tacho_error *lock_rows_add(struct lock_waits *waits,
					     const struct open_lock_wait *wait, bool is_unfinished);
