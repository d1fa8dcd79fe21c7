/* Where a recording's wall time went: by thread, by cause of waiting, and on the critical path. */
#pragma once

#include "analysis/why/wait_kind.h"
#include "stream/spans/tracker.h"
#include "stream/stream.h"

enum { WHY_CALLERS = 4 };

struct why_options {
	int tid; /* the critical path ends in this thread; 0: in the one that ends the run */
	const char *times; /* one range, as for --time; NULL: the whole recording */
};

/* Times are nanoseconds. A text that is NULL is not known. */
struct why_thread {
	int32_t pid, tid;
	const char *comm, *command;
	uint64_t lifetime, states[SPAN_STATE_COUNT]; /* the states add up to the lifetime */
};

struct why_wait {
	enum wait_kind kind;
	const char *function;             /* the program's own */
	const char *callers[WHY_CALLERS]; /* the next ones that have names, and then NULL */
	const char *call; /* the library's that it called; without it, the kernel's */
	const char *object;
	uint32_t objects; /* more than 1: the row sums that many minor ones, and names none */
	uint64_t total, count, p50, p99, max;
	uint64_t on_path; /* how much of the critical path it is, where no thread ends it */
	bool is_for_lock; /* and not for a condition or a semaphore, which are of that kind too */
	bool is_idle;     /* it is a wait for work, and the critical path hardly passes it */
	struct {
		const char *comm, *function; /* the comm may be "timer", "device" or "interrupt" */
		uint64_t total;
	} woken_by; /* whoever ended most of the time */
};

struct why_part {
	const char *comm, *function;
	enum span_state state;
	const struct why_wait *wait; /* of a blocked part; else NULL */
	uint64_t total;
};

/* A process on the critical path. */
struct why_step {
	int32_t pid;
	const char *comm, *command;
	uint64_t start, total; /* the start counts from the recording's */
};

/* Each thread waits for a lock that the next one holds, and the last for the first one's. */
struct why_deadlock {
	uint64_t total; /* for how long all of them were seen to wait */
	size_t count;
	struct why_deadlocked {
		int32_t pid, tid;
		const char *comm, *function, *lock;
	} * threads;
};

struct why_quota {
	const char *cgroup;
	uint64_t allowed, period, throttled;
};

/* It owns all that it points to, so it outlives its stream. */
struct why {
	uint64_t elapsed;
	uint64_t states[SPAN_STATE_COUNT]; /* of all threads */
	bool has_stacks, has_wakers;       /* else it lacks the waits, or the critical path */
	VEC(struct why_thread) threads;    /* in order of first sight */
	VEC(struct why_wait) waits; /* longest first; their totals add up to the blocked time */
	VEC(struct why_part) critical_path; /* longest first */
	uint64_t path_total;
	int32_t path_tid;
	VEC(struct why_step) steps; /* in order of time */
	VEC(struct why_deadlock) deadlocks;
	VEC(struct why_quota) quotas; /* those that throttled */
	struct interner texts;
	struct arena arena;
};

/* Reads the stream to its end. The result starts as all zeros. */
MUST_CHECK struct tacho_error *why_explain(struct stream *stream, const struct why_options *options,
					   struct why *why);
void why_free(struct why *why);

/* As stream_state_trust, without the notes on a few cut stacks, whose outer ends it hardly uses. */
void why_state_trust(struct stream *stream, const struct notes *notes);
/* Says so if the program switched so often that recording will have slowed it. */
void why_state_cost(const struct stream *stream, const struct why *why, const struct notes *notes);
