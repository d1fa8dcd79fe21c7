/* Scope cleanup and the few macros that every folder uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
/* For the rare part of a hot function, so that the rest stays small enough to be inlined. */
#define OUT_OF_LINE __attribute__((noinline))
#define ALWAYS_INLINE __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* An invariant that the static analyser cannot see. UBSan checks it. */
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define CACHE_LINE 64
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/*
 * Under ASan, a container with fewer items or bytes than this has no spare room and moves whenever
 * it grows. A pointer that outlives a growth then always fails, and not only at an unlucky size.
 */
#ifndef TIGHT_CONTAINER_LIMIT
#define TIGHT_CONTAINER_LIMIT 0
#endif

static inline bool is_kept_tight(size_t size)
{
	return size + 1 <= TIGHT_CONTAINER_LIMIT;
}

/* Calls function(&variable) when the variable leaves its scope. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointee)
#define AUTO_CLOSE AUTO(close_fd)

/* Defines destructor_p, so that AUTO(destructor_p) frees a handle. The destructor accepts NULL. */
#define DEFINE_AUTO(type, destructor)                                       \
	UNUSED static inline void destructor##_p(__typeof__(type) **handle) \
	{                                                                   \
		destructor(*handle);                                        \
	}

/* Hands a pointer on, so that its scope no longer frees it. */
#define TAKE(pointer)                                   \
	__extension__({                                 \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void free_pointee(void *variable)
{
	free(*(void **)variable);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	/* Without an effect of its own, gcc drops a function that only prefetches. */
	__asm__ volatile("");
}

/* For a small struct, which may lie across two cache lines. */
#define PREFETCH_WHOLE(pointer) (prefetch(pointer), prefetch((const char *)((pointer) + 1) - 1))

static inline uint64_t align_up(uint64_t value, uint64_t multiple)
{
	return (value + multiple - 1) / multiple * multiple;
}
