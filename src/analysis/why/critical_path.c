/* Walks from the end of the run back through the wakers. */
#include "analysis/why/chronicle.h"

#include "base/search.h"

enum {
	/*
	 * A waker takes the path over if it was waited for during this part of its life. Any other
	 * is followed only as far back as the wait, like a bystander that is told to stop and
	 * joined.
	 */
	AWAITED_PART = 20,
	/* A wait that the path passes for less than this part of its length is a wait for work. */
	PASSED_PART = 100,
	/* Only contradictory events lead through so many wakers in no time. */
	HOP_LIMIT = 1024,
};

/* The walk returns to this thread at the start of its wait. */
struct detour {
	uint32_t thread;
	const struct stretch *wait;
};

/* A thread's time on the path. */
struct path_share {
	uint64_t first, total, running;
	VEC(struct running_sample) samples;
	u64_vec runnable_before; /* each of its stretches */
};

/* Interned as bytes, so it has no padding. */
struct part_key {
	const char *comm, *function;
	uint32_t state, wait;
};

struct path_walk {
	struct chronicle *chronicle;
	uint32_t thread;
	uint64_t time;
	VEC(struct detour) detours;
	struct map pairs; /* a waiter and a waker, to an index in `awaited` */
	u64_vec awaited, passed;
	VEC(struct path_share) shares;
	struct interner parts;
};

static void path_walk_free(struct path_walk *walk)
{
	VEC_FOREACH(share, &walk->shares) {
		VEC_FREE(&share->samples);
		VEC_FREE(&share->runnable_before);
	}
	VEC_FREE(&walk->shares);
	VEC_FREE(&walk->detours);
	VEC_FREE(&walk->awaited);
	VEC_FREE(&walk->passed);
	map_free(&walk->pairs);
	interner_free(&walk->parts);
}

/* The kernel's helpers end waits for a disk, but the disk is what takes the time. */
static bool leads_to_waker(const struct chronicle *chronicle, const struct stretch *stretch)
{
	if (stretch->state != SPAN_BLOCKED || stretch->waker.kind != WAKER_THREAD ||
	    !chronicle_length(chronicle, stretch) ||
	    !chronicle->threads.items[stretch->waker.thread].stretches.count)
		return false;
	enum wait_kind kind = chronicle->why->waits.items[stretch->wait].kind;

	return kind != WAIT_DISK && kind != WAIT_PAGE_FAULT && kind != WAIT_SLEEP;
}

static uint64_t pair_of(uint32_t waiter, const struct stretch *wait)
{
	return (uint64_t)waiter << 32 | wait->waker.thread;
}

static struct tacho_error *sum_runnable_times(struct path_walk *walk)
{
	for (size_t i = 0; i < walk->shares.count; i++) {
		uint64_t sum = 0;

		VEC_FOREACH(stretch, &walk->chronicle->threads.items[i].stretches) {
			TRY(VEC_PUSH(&walk->shares.items[i].runnable_before, sum));
			sum += stretch->state == SPAN_RUNNABLE ? stretch->end - stretch->start : 0;
		}
	}
	return NULL;
}

/*
 * A clock that stands still while the thread lacks a CPU, and once it exits, which can take long on
 * the kernel's locks. So a busy machine changes no choice.
 */
static uint64_t own_time(const struct path_walk *walk, uint32_t index, uint64_t time)
{
	const struct thread_story *thread = &walk->chronicle->threads.items[index];

	time = MIN(time, chronicle_tracked(walk->chronicle, index)->exit_began_at ?: time);
	size_t count = COUNT_UP_TO(thread->stretches.items, thread->stretches.count, start, time);

	if (!count)
		return time;
	const struct stretch *last = &thread->stretches.items[count - 1];

	return time - walk->shares.items[index].runnable_before.items[count - 1] -
	       (last->state == SPAN_RUNNABLE ? MIN(time, last->end) - last->start : 0);
}

static struct tacho_error *sum_pairs(struct path_walk *walk)
{
	const struct chronicle *chronicle = walk->chronicle;

	for (uint32_t i = 0; i < chronicle->threads.count; i++) {
		VEC_FOREACH(wait, &chronicle->threads.items[i].stretches) {
			if (!leads_to_waker(chronicle, wait))
				continue;
			if (!map_find(&walk->pairs, pair_of(i, wait))) {
				TRY(map_put(&walk->pairs, pair_of(i, wait),
					    (uint32_t)walk->awaited.count));
				TRY(VEC_PUSH(&walk->awaited, 0));
			}
			walk->awaited.items[*map_find(&walk->pairs, pair_of(i, wait))] +=
				own_time(walk, wait->waker.thread, wait->end) -
				own_time(walk, wait->waker.thread, wait->start);
		}
	}
	return NULL;
}

/* Being held up counts most, working or supervising children less, and other waits least. */
static unsigned weight_of(const struct chronicle *chronicle, const struct stretch *stretch)
{
	enum { WAITING = 1, WORKING = 4, HELD_UP = 8 };

	if (stretch->state != SPAN_BLOCKED)
		return stretch->state == SPAN_UNKNOWN ? 0 : WORKING;
	const struct why_wait *wait = &chronicle->why->waits.items[stretch->wait];

	if (leads_to_waker(chronicle, stretch))
		return wait->kind == WAIT_CHILD ? WORKING : HELD_UP;
	/* So far, is_idle says only that the wait could be one for work. */
	if (!wait->is_idle)
		return HELD_UP;
	return stretch->is_cut ? 0 : WAITING;
}

/* Chooses among threads where none ends the run, as in a server. */
static uint64_t involvement(const struct chronicle *chronicle, const struct thread_story *thread)
{
	uint64_t total = 0;

	VEC_FOREACH(stretch, &thread->stretches) {
		uint64_t length = chronicle_length(chronicle, stretch);

		total += length ? 1 + length * weight_of(chronicle, stretch) : 0;
	}
	return total;
}

static struct tacho_error *choose_last_thread(struct path_walk *walk, int tid)
{
	const struct chronicle *chronicle = walk->chronicle;
	const uint32_t *chosen = map_find(&chronicle->reader.tracker.thread_by_tid, (uint32_t)tid);
	uint64_t most = 0;

	walk->thread = chosen ? *chosen : chronicle->command;
	if (tid && (!chosen || !chronicle->threads.items[*chosen].stretches.count))
		return error_hint(error_new("the recording does not follow a thread %d", tid),
				  "'tacho why --all' lists its threads");
	/* A command that was stopped before its end may have left the work to others. */
	if (tid ||
	    (walk->thread != NO_THREAD && chronicle->threads.items[walk->thread].stretches.count &&
	     chronicle_tracked(chronicle, walk->thread)->exited_at))
		return NULL;
	walk->thread = NO_THREAD;
	for (uint32_t i = 0; i < chronicle->threads.count; i++) {
		uint64_t score = involvement(chronicle, &chronicle->threads.items[i]);

		walk->thread = score > most ? i : walk->thread;
		most = MAX(most, score);
	}
	return NULL;
}

static struct tacho_error *add_part(struct path_walk *walk, struct part_key key, uint64_t time)
{
	struct why *why = walk->chronicle->why;
	uint32_t id;

	TRY(intern(&walk->parts, &key, sizeof(key), &id));
	if (id == why->critical_path.count)
		TRY(VEC_PUSH(&why->critical_path,
			     (struct why_part){.comm = key.comm,
					       .function = key.function,
					       .state = key.state,
					       .wait = key.state == SPAN_BLOCKED
							       ? &why->waits.items[key.wait]
							       : NULL}));
	why->critical_path.items[id].total += time;
	return NULL;
}

/* Puts the current thread's time since `start` on the path. */
static struct tacho_error *take(struct path_walk *walk, const struct stretch *stretch,
				uint64_t start)
{
	struct chronicle *chronicle = walk->chronicle;
	const struct thread_story *thread = &chronicle->threads.items[walk->thread];
	struct path_share *share = &walk->shares.items[walk->thread];
	struct part_key key = {.comm = thread->comm, .state = stretch->state};
	uint64_t end = walk->time, length = end - start;
	struct stack_meaning meaning;

	struct path_leg *later =
		chronicle->path.count ? &chronicle->path.items[chronicle->path.count - 1] : NULL;

	if (later && later->thread == walk->thread && later->start == end)
		later->start = start;
	else
		TRY(VEC_PUSH(
			&chronicle->path,
			(struct path_leg){.start = start, .end = end, .thread = walk->thread}));
	walk->time = share->first = start;
	share->total += length;
	chronicle->why->path_total += length;
	if (stretch->state == SPAN_RUNNING) {
		share->running += length;
		for (size_t i =
			     COUNT_UP_TO(thread->samples.items, thread->samples.count, time, start);
		     i < thread->samples.count && thread->samples.items[i].time <= end; i++)
			TRY(VEC_PUSH(&share->samples, thread->samples.items[i]));
		return NULL;
	}
	if (stretch->state == SPAN_BLOCKED) {
		key.wait = stretch->wait;
		walk->passed.items[key.wait] += length;
		chronicle->why->waits.items[key.wait].on_path += length;
	}
	TRY(stack_meaning_of(&chronicle->meanings, stretch->stack, &meaning));
	key.function = meaning.label;
	return add_part(walk, key, length);
}

static struct tacho_error *follow_waker(struct path_walk *walk, const struct stretch *wait,
					uint64_t start)
{
	uint64_t awaited =
		walk->awaited.items[*map_find(&walk->pairs, pair_of(walk->thread, wait))];
	const struct tracked_thread *waker = chronicle_tracked(walk->chronicle, wait->waker.thread);
	uint64_t life = own_time(walk, wait->waker.thread, waker->open.start) - waker->born;

	walk->passed.items[wait->wait] += walk->time - start;
	if (awaited < life / AWAITED_PART || walk->time < wait->end)
		TRY(VEC_PUSH(&walk->detours,
			     (struct detour){.thread = walk->thread, .wait = wait}));
	walk->thread = wait->waker.thread;
	return NULL;
}

/* The thread had not begun at that time, or had ended. */
static struct tacho_error *leave_thread(struct path_walk *walk, uint64_t floor)
{
	const struct tracked_thread *thread = chronicle_tracked(walk->chronicle, walk->thread);

	/* A thread's own events stop early in its exit, before it wakes its parent. */
	if (walk->time > thread->open.start)
		return take(walk, &(struct stretch){.state = SPAN_UNKNOWN},
			    MAX(thread->open.start, floor));
	walk->thread = thread->parent;
	if (walk->thread != NO_THREAD &&
	    !walk->chronicle->threads.items[walk->thread].stretches.count)
		walk->thread = NO_THREAD;
	if (walk->thread != NO_THREAD || !walk->detours.count)
		return NULL;
	struct detour last = walk->detours.items[--walk->detours.count];

	walk->thread = last.thread;
	return take(walk, last.wait, floor);
}

static struct tacho_error *step_back(struct path_walk *walk, bool may_hop)
{
	const struct chronicle *chronicle = walk->chronicle;
	uint64_t floor = chronicle->range.start;

	/* The outermost wait that is over decides where the walk goes on. */
	for (size_t i = 0; i < walk->detours.count; i++) {
		if (walk->time <= walk->detours.items[i].wait->start) {
			walk->thread = walk->detours.items[i].thread;
			walk->detours.count = i;
		} else {
			floor = MAX(floor, walk->detours.items[i].wait->start);
		}
	}
	const struct stretch *stretch =
		chronicle_stretch_before(&chronicle->threads.items[walk->thread], walk->time);

	if (!stretch)
		return may_hop ? leave_thread(walk, floor)
			       : take(walk, &(struct stretch){.state = SPAN_UNKNOWN}, floor);
	return may_hop && walk->detours.count < HOP_LIMIT && leads_to_waker(chronicle, stretch)
		       ? follow_waker(walk, stretch, MAX(stretch->start, floor))
		       : take(walk, stretch, MAX(stretch->start, floor));
}

/* Many runs are shorter than the sampling period, so a thread's samples share all of its time. */
static struct tacho_error *add_running_parts(struct path_walk *walk, size_t thread)
{
	const struct path_share *share = &walk->shares.items[thread];
	struct part_key key = {.comm = walk->chronicle->threads.items[thread].comm,
			       .state = SPAN_RUNNING};
	uint64_t left = share->running, weights = 0;
	struct stack_meaning meaning;

	VEC_FOREACH(sample, &share->samples)
		weights += sample->weight;
	VEC_FOREACH(sample, &share->samples) {
		TRY(stack_meaning_of(&walk->chronicle->meanings, sample->stack, &meaning));
		key.function = meaning.label;
		TRY(add_part(walk, key, running_share(sample, &left, &weights)));
	}
	return left ? add_part(walk, key, left) : NULL;
}

static struct tacho_error *add_step(struct path_walk *walk, size_t thread, struct map *by_leader)
{
	const struct chronicle *chronicle = walk->chronicle;
	const struct path_share *share = &walk->shares.items[thread];
	struct why *why = chronicle->why;
	uint32_t leader = chronicle_leader(chronicle, thread);

	if (!map_find(by_leader, leader)) {
		TRY(map_put(by_leader, leader, (uint32_t)why->steps.count));
		TRY(VEC_PUSH(&why->steps,
			     (struct why_step){.pid = chronicle_tracked(chronicle, leader)->pid,
					       .comm = chronicle->threads.items[leader].comm,
					       .command = chronicle->threads.items[leader].command,
					       .start = UINT64_MAX}));
	}
	struct why_step *step = &why->steps.items[*map_find(by_leader, leader)];

	step->start = MIN(step->start, share->first - chronicle->range.start);
	step->total += share->total;
	return NULL;
}

static struct tacho_error *sum_up(struct path_walk *walk)
{
	AUTO(map_free) struct map by_leader = {0};
	struct why *why = walk->chronicle->why;

	for (size_t i = 0; i < walk->shares.count; i++) {
		if (!walk->shares.items[i].total)
			continue;
		TRY(add_running_parts(walk, i));
		TRY(add_step(walk, i, &by_leader));
	}
	for (size_t i = 0; i < why->waits.count; i++)
		why->waits.items[i].is_idle &=
			walk->passed.items[i] * PASSED_PART <= why->path_total;
	return NULL;
}

struct tacho_error *find_critical_path(struct chronicle *chronicle, int tid)
{
	AUTO(path_walk_free) struct path_walk walk = {.chronicle = chronicle};

	TRY(VEC_EXTEND_TO(&walk.shares, chronicle->threads.count));
	TRY(VEC_EXTEND_TO(&walk.passed, chronicle->why->waits.count));
	TRY(sum_runnable_times(&walk));
	TRY(sum_pairs(&walk));
	TRY(choose_last_thread(&walk, tid));
	if (walk.thread == NO_THREAD)
		return NULL;
	chronicle->why->path_tid = chronicle_tracked(chronicle, walk.thread)->tid;
	walk.time =
		MIN(chronicle->range.end, chronicle_tracked(chronicle, walk.thread)->open.start);
	for (size_t hops = 0; walk.thread != NO_THREAD && walk.time > chronicle->range.start;) {
		uint64_t before = walk.time;

		TRY(step_back(&walk, hops < HOP_LIMIT));
		hops = walk.time == before ? hops + 1 : 0;
	}
	return sum_up(&walk);
}
