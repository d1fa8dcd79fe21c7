/* Finds cycles of threads that each wait for a mutex which the next one holds. */
#include "analysis/why/chronicle.h"

/* The wait in which a look last found the thread at a mutex, or NULL. */
static const struct stretch *mutex_wait(const struct chronicle *chronicle, uint32_t index)
{
	const struct thread_story *thread = &chronicle->threads.items[index];
	const struct stretch *wait =
		thread->mutex_seen_at && thread->mutex_holder != NO_THREAD
			? chronicle_stretch_before(thread, thread->mutex_seen_at)
			: NULL;

	return wait && wait->state == SPAN_BLOCKED ? wait : NULL;
}

static struct tacho_error *add_cycle(struct chronicle *chronicle, uint32_t first)
{
	struct time_range common = chronicle->range;
	uint64_t first_look = UINT64_MAX;
	struct why *why = chronicle->why;
	struct why_deadlock deadlock = {0};
	struct stack_meaning meaning;
	uint32_t at = first;

	do {
		const struct thread_story *thread = &chronicle->threads.items[at];

		common.start = MAX(common.start, mutex_wait(chronicle, at)->start);
		common.end = MIN(common.end, mutex_wait(chronicle, at)->end);
		first_look = MIN(first_look, thread->mutex_seen_at);
		deadlock.count++;
		at = thread->mutex_holder;
	} while (at != first);
	/* A thread that waits cannot let go, so each holder must have waited since it was seen. */
	if (common.start >= common.end || first_look < common.start)
		return NULL;
	deadlock.total = common.end - common.start;
	TRY_ALLOC(deadlock.threads =
			  arena_array(&why->arena, deadlock.count, sizeof(*deadlock.threads)));
	for (size_t i = 0; i < deadlock.count;
	     i++, at = chronicle->threads.items[at].mutex_holder) {
		const struct stretch *wait = mutex_wait(chronicle, at);

		TRY(stack_meaning_of(&chronicle->meanings, wait->stack, &meaning));
		deadlock.threads[i] = (struct why_deadlocked){
			.pid = chronicle_tracked(chronicle, at)->pid,
			.tid = chronicle_tracked(chronicle, at)->tid,
			.comm = chronicle->threads.items[at].comm,
			.function = meaning.function,
			.lock = chronicle->arguments.items[wait->argument].lock};
	}
	return VEC_PUSH(&why->deadlocks, deadlock);
}

struct tacho_error *find_deadlocks(struct chronicle *chronicle)
{
	AUTO_VEC u32_vec reached_from = {0}; /* the thread that a walk began at, and 1 */

	TRY(VEC_EXTEND_TO(&reached_from, chronicle->threads.count));
	for (uint32_t start = 0; start < chronicle->threads.count; start++) {
		uint32_t at = start;

		for (; !reached_from.items[at] && mutex_wait(chronicle, at);
		     at = chronicle->threads.items[at].mutex_holder)
			reached_from.items[at] = start + 1;
		if (reached_from.items[at] == start + 1)
			TRY(add_cycle(chronicle, at));
	}
	return NULL;
}
