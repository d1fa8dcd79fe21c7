/*
 * The state of every thread over time. It is told of switches and wake-ups in time order, and gives
 * spans. It knows nothing of records: span_reader.h feeds it from a stream.
 *
 * A thread's spans come in order, and cover its life exactly once whatever is missing. Where the
 * events contradict what is known of a thread, some were missed, and the time is unknown.
 * A span comes when it ends, except that a blocked one comes with the runnable one that follows it.
 * The idle task has none.
 */
#pragma once

#include "base/hash.h"
#include "base/vec.h"

#define NO_THREAD UINT32_MAX
enum { NO_STACK = 0, CPU_LIMIT = 1 << 14 };

enum span_state { SPAN_UNKNOWN, SPAN_RUNNING, SPAN_RUNNABLE, SPAN_BLOCKED, SPAN_STATE_COUNT };

enum waker_kind {
	WAKER_NONE, /* preempted, still blocked, or woken unseen */
	WAKER_THREAD,
	WAKER_PARENT, /* the thread is new */
	WAKER_TIMER,
	WAKER_DEVICE,
	WAKER_INTERRUPT, /* a timer or a device: there is no stack to tell them apart by */
};

struct waker {
	uint32_t thread; /* means something for WAKER_THREAD and WAKER_PARENT; may be NO_THREAD */
	uint32_t stack;
	enum waker_kind kind;
};

struct span {
	uint64_t start, end; /* may be equal */
	uint32_t thread;     /* in tracker.threads */
	/* Where the thread left its CPU: at the end of a running span, and before any other. */
	uint32_t stack;
	/*
	 * Who ended a blocked span, or began a runnable one. A blocked span with no waker includes
	 * the wait for a CPU, and no runnable one follows it.
	 */
	struct waker waker;
	int16_t cpu; /* where it runs, then gets to run, or blocked; -1: unknown */
	uint8_t state;
	/* At that same switch, as ps has it: R (preempted), S, D, T, t, X, Z, P or I. 0: none seen.
	 */
	char letter;
	bool is_cut; /* by a loss, a pause or the end of the recording, so it really lasted longer
		      */
};

struct tracked_thread {
	int32_t pid, tid; /* the pid is -1 while unknown */
	char comm[32];    /* the latest; empty while unknown */
	uint32_t parent;  /* NO_THREAD unless its fork was seen */
	/* Its spans so far cover [born, open.start). */
	uint64_t born;
	uint64_t totals[SPAN_STATE_COUNT];
	/*
	 * Its own events are recorded. Otherwise it only woke, was woken by or took the CPU from
	 * such a thread, and its spans mean little.
	 */
	bool is_followed;
	bool has_ended;

	struct span open;                  /* `state` is what it does now */
	uint64_t woken_at;                 /* of a blocked thread that has `open.waker` */
	uint64_t exit_began_at, exited_at; /* 0: it has not */
	uint64_t early_wake_at;
	struct waker early_waker;
};

struct span_sink {
	void *context;
	struct tacho_error *(*on_span)(void *context, const struct span *span); /* may be NULL */
	/*
	 * A loss is learnt of only when it is over. Spans that were given meanwhile stand, so one
	 * that overlaps [start, end) is doubtful unless it ran on another CPU. May be NULL.
	 */
	struct tacho_error *(*on_loss)(void *context, int cpu, uint64_t start, uint64_t end);
};

struct tracked_cpu {
	uint32_t thread; /* NO_THREAD: idle or unknown */
	uint64_t heard_at;
};

/* Set the sink, and zero the rest. */
struct tracker {
	struct span_sink sink;
	VEC(struct tracked_thread) threads; /* a tid that is used again is another thread */
	VEC(struct tracked_cpu) cpus;
	struct map thread_by_tid;
	uint64_t first_time, now, paused_at;
	uint64_t contradictions; /* how often a thread's own switch turned out to be missing */
	bool is_paused;
};

/* When and where an event happened. A time that goes backwards is taken as the latest so far. */
struct moment {
	uint64_t time;
	int cpu; /* -1: unknown */
};

/* The latest thread of that tid, which is made if need be. NO_THREAD for a tid below 1. */
MUST_CHECK struct tacho_error *tracker_thread(struct tracker *tracker, int32_t tid,
					      uint32_t *thread);

/* Each of these accepts NO_THREAD. */
MUST_CHECK struct tacho_error *tracker_enter(struct tracker *tracker, struct moment at,
					     uint32_t thread);
MUST_CHECK struct tacho_error *tracker_leave(struct tracker *tracker, struct moment at,
					     uint32_t thread, char letter, uint32_t stack);
MUST_CHECK struct tacho_error *tracker_wake(struct tracker *tracker, struct moment at,
					    uint32_t thread, struct waker waker);
/*
 * The thread is on a CPU, and has been for `since` nanoseconds. If its switch was missed and
 * `since` is 0, the time since its last event is unknown.
 */
MUST_CHECK struct tacho_error *tracker_see_running(struct tracker *tracker, struct moment at,
						   uint32_t thread, uint64_t since);
/* What a look at /proc found. It counts only for a thread whose state is unknown. */
MUST_CHECK struct tacho_error *tracker_see_waiting(struct tracker *tracker, uint64_t time,
						   uint32_t thread, char letter, uint32_t stack);
/* It may still switch and wake others. Its life ends with the last such event. */
void tracker_exit(struct tracker *tracker, struct moment at, uint32_t thread);

/* A second report of one fork changes nothing but its time and the parent's stack. */
MUST_CHECK struct tacho_error *tracker_fork(struct tracker *tracker, struct moment at, int32_t tid,
					    struct waker parent, uint32_t *thread);
/* That CPU's events since its last one are lost. With a CPU of -1, any CPU's. */
MUST_CHECK struct tacho_error *tracker_lose(struct tracker *tracker, struct moment at);
/* Until it resumes every state is unknown, and only forks and exits count. */
MUST_CHECK struct tacho_error *tracker_pause(struct tracker *tracker, uint64_t time);
void tracker_resume(struct tracker *tracker, uint64_t time);
/* Gives the spans that are still open. They last until `time`, or the last event if later. A pause
 * that has not ended is the end. */
MUST_CHECK struct tacho_error *tracker_finish(struct tracker *tracker, uint64_t time);
void tracker_free(struct tracker *tracker);

static inline uint64_t tracked_lifetime(const struct tracked_thread *thread)
{
	return thread->open.start - thread->born;
}

/* "unknown", "running", "runnable" or "blocked". */
const char *span_state_name(enum span_state state);
