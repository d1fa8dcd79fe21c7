/* What a stack says about a wait for a lock, or about its release. */
#pragma once

#include "stream/frames.h"

struct lock_site {
	uint32_t caller;        /* the frame that asked for the lock, or NO_FRAME */
	const char *futex_type; /* as "user:mutex"; "futex" if the stack does not say */
};

/* The caller is the first frame that is not the lock's own, or with `skip` above 0 that frame. */
uint32_t kernel_lock_caller(const struct frames *frames, const uint32_t *stack, size_t depth,
			    size_t skip);
/* The caller is the program's own innermost function. */
MUST_CHECK struct tacho_error *futex_site(struct frames *frames, const uint32_t *stack,
					  size_t depth, struct lock_site *site);

/* As "rwsem:W", from the flags of lock:contention_begin. Equal types are one pointer. */
const char *kernel_lock_type(uint64_t flags);
/* A wait for a condition, a barrier or another thread's end, and not for a lock. */
bool lock_type_is_signal(const char *type);
/* The word is the type, a part of it between colons, or "kernel". */
bool lock_type_matches(const char *type, const char *word);
bool is_lock_type_word(const char *word);
/* For index 0, 1, 2..., and then NULL. */
const char *lock_type_at(size_t index);
