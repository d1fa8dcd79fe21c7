#include "stream/spans/tracker.h"

/*
 * A waker can see that a thread sleeps before the thread has left its CPU, and two events can
 * report one wake-up. Either pair is this close.
 */
#define SAME_WAKE_NS (30 * NS_PER_US)

static const struct waker nobody = {.thread = NO_THREAD};

const char *span_state_name(enum span_state state)
{
	static const char *const names[] = {"unknown", "running", "runnable", "blocked"};

	return names[state];
}

static struct tracked_thread *thread_at(const struct tracker *tracker, uint32_t thread)
{
	return &tracker->threads.items[thread];
}

static struct tacho_error *add_thread(struct tracker *tracker, int32_t tid, uint32_t *thread)
{
	*thread = (uint32_t)tracker->threads.count;
	TRY(VEC_PUSH(
		&tracker->threads,
		(struct tracked_thread){.pid = -1,
					.tid = tid,
					.parent = NO_THREAD,
					.open = {.thread = *thread, .cpu = -1, .waker = nobody}}));
	return map_put(&tracker->thread_by_tid, (uint32_t)tid, *thread);
}

struct tacho_error *tracker_thread(struct tracker *tracker, int32_t tid, uint32_t *thread)
{
	const uint32_t *found = map_find(&tracker->thread_by_tid, (uint32_t)tid);

	*thread = found ? *found : NO_THREAD;
	return found || tid <= 0 ? NULL : add_thread(tracker, tid, thread);
}

static void advance(struct tracker *tracker, uint64_t time)
{
	tracker->now = MAX(tracker->now, time);
	if (UNLIKELY(!tracker->first_time))
		tracker->first_time = time;
}

static inline struct tacho_error *hear(struct tracker *tracker, struct moment *at)
{
	advance(tracker, at->time);
	at->time = tracker->now;
	if (at->cpu < 0 || at->cpu >= CPU_LIMIT) {
		at->cpu = -1;
		return NULL;
	}
	while (UNLIKELY(tracker->cpus.count <= (size_t)at->cpu))
		TRY(VEC_PUSH(&tracker->cpus, (struct tracked_cpu){.thread = NO_THREAD}));
	tracker->cpus.items[at->cpu].heard_at = at->time;
	return NULL;
}

static bool has_begun(const struct tracked_thread *thread)
{
	return thread->born || thread->open.state != SPAN_UNKNOWN;
}

/* Gives the open span, and opens one in `next` that is otherwise like it. */
static inline struct tacho_error *turn(struct tracker *tracker, struct tracked_thread *thread,
				       uint64_t time, enum span_state next)
{
	struct span *open = &thread->open;

	if (!has_begun(thread))
		thread->born = open->start = time;
	open->end = MAX(time, open->start);
	thread->totals[open->state] += open->end - open->start;
	if (tracker->sink.on_span && (open->state != SPAN_UNKNOWN || open->end > open->start))
		TRY(tracker->sink.on_span(tracker->sink.context, open));
	open->start = open->end;
	open->state = (uint8_t)next;
	open->is_cut = false;
	return NULL;
}

static void release_cpu(struct tracker *tracker, const struct tracked_thread *thread)
{
	const struct span *open = &thread->open;

	if (open->cpu >= 0 && tracker->cpus.items[open->cpu].thread == open->thread)
		tracker->cpus.items[open->cpu].thread = NO_THREAD;
}

static bool is_woken(const struct tracked_thread *thread)
{
	return thread->open.state == SPAN_BLOCKED && thread->open.waker.kind != WAKER_NONE;
}

static bool was_found_ready(const struct tracked_thread *thread)
{
	return thread->open.state == SPAN_UNKNOWN && thread->open.letter == 'R';
}

static struct tacho_error *end_sleep(struct tracker *tracker, struct tracked_thread *thread)
{
	return is_woken(thread) ? turn(tracker, thread, thread->woken_at, SPAN_RUNNABLE) : NULL;
}

static void blank(struct tracker *tracker, struct tracked_thread *thread)
{
	release_cpu(tracker, thread);
	thread->open = (struct span){.start = thread->open.start,
				     .thread = thread->open.thread,
				     .cpu = -1,
				     .waker = nobody};
	thread->early_wake_at = 0;
}

/* The end of the open span was missed, so all of it is unknown. */
static struct tacho_error *disbelieve(struct tracker *tracker, struct tracked_thread *thread)
{
	TRY(end_sleep(tracker, thread));
	tracker->contradictions += thread->is_followed && thread->open.state != SPAN_UNKNOWN;
	blank(tracker, thread);
	return NULL;
}

/* What is known of the thread holds until `time`, and nothing after. */
static struct tacho_error *cut(struct tracker *tracker, struct tracked_thread *thread,
			       uint64_t time)
{
	if (thread->open.state == SPAN_UNKNOWN) {
		thread->open.letter = 0;
		return NULL;
	}
	if (is_woken(thread) && thread->woken_at > time)
		thread->open.waker = nobody;
	TRY(end_sleep(tracker, thread));
	thread->open.is_cut = true;
	if (time > thread->open.start)
		TRY(turn(tracker, thread, time, SPAN_UNKNOWN));
	blank(tracker, thread);
	return NULL;
}

/* For a thread whose last switch is not seen, as in a recording of chosen tasks. */
static struct tacho_error *retire(struct tracker *tracker, struct tracked_thread *thread)
{
	if (!thread->has_ended && has_begun(thread) && thread->exited_at > thread->open.start) {
		if (thread->open.state != SPAN_RUNNING)
			TRY(disbelieve(tracker, thread));
		thread->open.letter = 'X';
		TRY(turn(tracker, thread, thread->exited_at, SPAN_UNKNOWN));
	}
	blank(tracker, thread);
	thread->has_ended = true;
	return NULL;
}

/* Whoever else was thought to be on the CPU has left it unseen. */
static inline struct tacho_error *take_cpu(struct tracker *tracker, int cpu, uint32_t thread)
{
	if (cpu < 0)
		return NULL;
	uint32_t former = tracker->cpus.items[cpu].thread;

	if (UNLIKELY(former != NO_THREAD && former != thread)) {
		struct tracked_thread *gone = thread_at(tracker, former);

		TRY(gone->exited_at ? retire(tracker, gone) : disbelieve(tracker, gone));
	}
	tracker->cpus.items[cpu].thread = thread;
	return NULL;
}

static inline struct tacho_error *start_running(struct tracker *tracker, struct moment at,
						struct tracked_thread *thread)
{
	struct span *open = &thread->open;

	if (open->state == SPAN_RUNNING)
		TRY(disbelieve(tracker, thread));
	if (open->state == SPAN_BLOCKED && !is_woken(thread) && thread->early_wake_at) {
		open->waker = thread->early_waker;
		thread->woken_at = open->start;
	}
	thread->woken_at = MIN(thread->woken_at, at.time);
	TRY(end_sleep(tracker, thread));
	if (open->state == SPAN_RUNNABLE)
		open->cpu = (int16_t)at.cpu;
	TRY(turn(tracker, thread, at.time, SPAN_RUNNING));
	open->cpu = (int16_t)at.cpu;
	open->waker = nobody;
	open->stack = NO_STACK;
	open->letter = 0;
	thread->early_wake_at = 0;
	return take_cpu(tracker, at.cpu, open->thread);
}

static bool is_ignored(const struct tracker *tracker, uint32_t thread)
{
	return tracker->is_paused || thread == NO_THREAD || thread_at(tracker, thread)->has_ended;
}

struct tacho_error *tracker_enter(struct tracker *tracker, struct moment at, uint32_t thread)
{
	TRY(hear(tracker, &at));
	if (is_ignored(tracker, thread))
		return take_cpu(tracker, at.cpu, NO_THREAD);
	if (was_found_ready(thread_at(tracker, thread)))
		thread_at(tracker, thread)->open.state = SPAN_RUNNABLE;
	return start_running(tracker, at, thread_at(tracker, thread));
}

static inline struct tacho_error *ensure_running(struct tracker *tracker, struct moment at,
						 struct tracked_thread *thread, uint64_t since)
{
	const struct span *open = &thread->open;

	if (open->state != SPAN_RUNNING || (at.cpu != open->cpu && at.cpu >= 0 && open->cpu >= 0)) {
		if (was_found_ready(thread))
			since = UINT64_MAX;
		if (!since)
			TRY(disbelieve(tracker, thread));
		at.time -= MIN(since, at.time - MAX(open->start, tracker->first_time));
		TRY(start_running(tracker, at, thread));
	}
	thread->is_followed = true;
	return NULL;
}

struct tacho_error *tracker_see_running(struct tracker *tracker, struct moment at, uint32_t thread,
					uint64_t since)
{
	TRY(hear(tracker, &at));
	return is_ignored(tracker, thread)
		       ? NULL
		       : ensure_running(tracker, at, thread_at(tracker, thread), since);
}

struct tacho_error *tracker_leave(struct tracker *tracker, struct moment at, uint32_t index,
				  char letter, uint32_t stack)
{
	TRY(hear(tracker, &at));
	if (is_ignored(tracker, index))
		return take_cpu(tracker, at.cpu, NO_THREAD);
	struct tracked_thread *thread = thread_at(tracker, index);

	TRY(ensure_running(tracker, at, thread, 0));
	release_cpu(tracker, thread);
	thread->open.letter = letter;
	thread->open.stack = stack;
	thread->has_ended = letter == 'X' || letter == 'Z';
	if (at.time - thread->early_wake_at > SAME_WAKE_NS)
		thread->early_wake_at = 0;
	return turn(tracker, thread, at.time,
		    thread->has_ended ? SPAN_UNKNOWN
		    : letter == 'R'   ? SPAN_RUNNABLE
				      : SPAN_BLOCKED);
}

static bool is_same_wake(const struct tracked_thread *thread, uint64_t time, struct waker waker)
{
	return thread->open.waker.kind != WAKER_NONE && thread->open.waker.thread == waker.thread &&
	       time - thread->woken_at <= SAME_WAKE_NS;
}

struct tacho_error *tracker_wake(struct tracker *tracker, struct moment at, uint32_t index,
				 struct waker waker)
{
	TRY(hear(tracker, &at));
	if (waker.thread != NO_THREAD && thread_at(tracker, waker.thread)->exited_at)
		thread_at(tracker, waker.thread)->exited_at = at.time;
	if (is_ignored(tracker, index))
		return NULL;
	struct tracked_thread *thread = thread_at(tracker, index);
	struct span *open = &thread->open;

	if (open->state == SPAN_RUNNING) {
		thread->early_wake_at = at.time;
		thread->early_waker = waker;
		return NULL;
	}
	if (is_same_wake(thread, at.time, waker)) {
		if (waker.stack != NO_STACK)
			open->waker = waker;
		return NULL;
	}
	/* One that was preempted on its way to sleep stays in the queue. */
	if (open->state == SPAN_RUNNABLE && open->waker.kind == WAKER_NONE)
		return NULL;
	if (open->state != SPAN_BLOCKED || is_woken(thread)) {
		TRY(disbelieve(tracker, thread));
		TRY(turn(tracker, thread, at.time, SPAN_RUNNABLE));
	}
	open->waker = waker;
	thread->woken_at = at.time;
	return NULL;
}

struct tacho_error *tracker_see_waiting(struct tracker *tracker, uint64_t time, uint32_t index,
					char letter, uint32_t stack)
{
	advance(tracker, time);
	if (is_ignored(tracker, index))
		return NULL;
	struct tracked_thread *thread = thread_at(tracker, index);

	thread->is_followed = true;
	if (thread->open.state != SPAN_UNKNOWN)
		return NULL;
	/* Whether an R is on a CPU shows in its next event. */
	TRY(turn(tracker, thread, tracker->now, letter == 'R' ? SPAN_UNKNOWN : SPAN_BLOCKED));
	thread->open.letter = letter;
	thread->open.stack = stack;
	return NULL;
}

void tracker_exit(struct tracker *tracker, struct moment at, uint32_t thread)
{
	advance(tracker, at.time);
	if (thread == NO_THREAD)
		return;
	thread_at(tracker, thread)->exit_began_at = tracker->now;
	thread_at(tracker, thread)->exited_at = tracker->now;
}

static bool is_newborn(const struct tracked_thread *thread)
{
	return thread->open.state == SPAN_RUNNABLE && thread->open.waker.kind == WAKER_PARENT &&
	       !thread->exited_at;
}

struct tacho_error *tracker_fork(struct tracker *tracker, struct moment at, int32_t tid,
				 struct waker parent, uint32_t *index)
{
	TRY(hear(tracker, &at));
	TRY(tracker_thread(tracker, tid, index));
	if (*index == NO_THREAD)
		return NULL;
	struct tracked_thread *thread = thread_at(tracker, *index);

	if (!is_newborn(thread) && (has_begun(thread) || thread->exited_at)) {
		TRY(retire(tracker, thread));
		TRY(add_thread(tracker, tid, index));
		thread = thread_at(tracker, *index);
	}
	thread->born = thread->open.start = thread->woken_at = at.time;
	thread->parent = parent.thread;
	if (!tracker->is_paused) {
		thread->open.state = SPAN_RUNNABLE;
		thread->open.waker = parent;
		thread->open.waker.kind = WAKER_PARENT;
	}
	return NULL;
}

static struct tacho_error *cut_all(struct tracker *tracker, int cpu, uint64_t time)
{
	VEC_FOREACH(thread, &tracker->threads) {
		const struct span *open = &thread->open;

		if (cpu >= 0 && open->state == SPAN_RUNNING && open->cpu >= 0 && open->cpu != cpu)
			continue;
		if (thread->exited_at && thread->exited_at <= time)
			TRY(retire(tracker, thread));
		/* Nothing would have shown that such a thread went on. */
		if (!thread->is_followed)
			TRY(disbelieve(tracker, thread));
		TRY(cut(tracker, thread, time));
	}
	return NULL;
}

struct tacho_error *tracker_lose(struct tracker *tracker, struct moment at)
{
	uint64_t since = at.cpu < 0 ? tracker->now : 0;

	for (size_t i = 0; i < tracker->cpus.count; i++)
		if (at.cpu == (int)i || (at.cpu < 0 && tracker->cpus.items[i].heard_at))
			since = at.cpu < 0 ? MIN(since, tracker->cpus.items[i].heard_at)
					   : tracker->cpus.items[i].heard_at;
	TRY(hear(tracker, &at));
	TRY(cut_all(tracker, at.cpu, since));
	return tracker->sink.on_loss
		       ? tracker->sink.on_loss(tracker->sink.context, at.cpu, since, at.time)
		       : NULL;
}

struct tacho_error *tracker_pause(struct tracker *tracker, uint64_t time)
{
	tracker->now = MAX(tracker->now, time);
	tracker->is_paused = true;
	tracker->paused_at = tracker->now;
	return cut_all(tracker, -1, tracker->now);
}

void tracker_resume(struct tracker *tracker, uint64_t time)
{
	advance(tracker, time);
	tracker->is_paused = false;
	VEC_FOREACH(cpu, &tracker->cpus)
		cpu->heard_at = tracker->now;
}

struct tacho_error *tracker_finish(struct tracker *tracker, uint64_t time)
{
	if (!tracker->is_paused)
		TRY(tracker_pause(tracker, time));
	tracker->now = tracker->paused_at;
	VEC_FOREACH(thread, &tracker->threads)
		if (!thread->has_ended && has_begun(thread))
			TRY(turn(tracker, thread, tracker->paused_at, SPAN_UNKNOWN));
	return NULL;
}

void tracker_free(struct tracker *tracker)
{
	VEC_FREE(&tracker->threads);
	VEC_FREE(&tracker->cpus);
	map_free(&tracker->thread_by_tid);
}
