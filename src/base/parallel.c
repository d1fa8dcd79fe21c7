#include "base/parallel.h"

#include "base/thread.h"

#include <stdatomic.h>

enum { THREAD_LIMIT = 256 };

struct parallel_loop {
	struct tacho_error *(*turn)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

struct loop_thread {
	struct parallel_loop *loop;
	pthread_t thread;
	size_t index;
	struct tacho_error *failure;
};

static void *take_turns(void *argument)
{
	struct loop_thread *self = argument;
	struct parallel_loop *loop = self->loop;

	while ((self->index = atomic_fetch_add(&loop->next, 1)) < loop->count) {
		if ((self->failure = loop->turn(loop->context, self->index))) {
			atomic_store(&loop->next, loop->count);
			break;
		}
	}
	return NULL;
}

struct tacho_error *
parallel_for(size_t count, struct tacho_error *(*turn)(void *context, size_t index), void *context)
{
	struct parallel_loop loop = {.turn = turn, .context = context, .count = count};
	struct loop_thread threads[THREAD_LIMIT], *first = threads;
	size_t cpus = count > 1 ? usable_cpus() : 1, started = 1;

	for (threads[0] = (struct loop_thread){.loop = &loop};
	     started < MIN(MIN(count, cpus), THREAD_LIMIT); started++) {
		threads[started] = (struct loop_thread){.loop = &loop};
		if (!thread_start(&threads[started].thread, take_turns, &threads[started]))
			break;
	}
	take_turns(&threads[0]);
	for (struct loop_thread *other = threads + 1; other < threads + started; other++) {
		pthread_join(other->thread, NULL);
		bool is_earlier = other->index < first->index;

		tacho_error_free(is_earlier ? first->failure : other->failure);
		first = is_earlier ? other : first;
	}
	return first->failure;
}
