#include "unwind/unwind_history.h"

enum { AMBIGUOUS = 0, FRAMES_SEEN_LIMIT = 1 << 17 };

struct thread_history *history_of(struct unwind_history *history, const struct thread *thread)
{
	struct thread_history *slot = &history->threads[(uint32_t)thread->tid % REMEMBERED_THREADS];

	if (slot->serial != thread->serial) {
		slot->serial = thread->serial;
		slot->outermost_sp = slot->frames.count = 0;
	}
	return slot;
}

static uint64_t frame_key(const struct frame_mark *frame)
{
	return hash_mix(hash_mix(0, frame->sp), frame->address);
}

size_t history_find_callers(const struct unwind_history *history,
			    const struct thread_history *thread, const struct frame_mark *frame)
{
	for (size_t i = 0; i < thread->frames.count; i++) {
		const struct frame_mark *earlier = &thread->frames.items[i];
		const uint32_t *callers = map_find(&history->callers_by_frame, frame_key(earlier));

		if (callers && *callers == AMBIGUOUS)
			return 0;
		if (earlier->sp == frame->sp && earlier->address == frame->address)
			return earlier->registers == frame->registers ? i : 0;
	}
	return 0;
}

static struct tacho_error *note_callers(struct unwind_history *history,
					const struct frame_mark *frame)
{
	uint32_t *callers = map_find(&history->callers_by_frame, frame_key(frame));

	if (callers) {
		if (*callers != frame->callers)
			*callers = AMBIGUOUS;
		return NULL;
	}
	if (history->callers_by_frame.count >= FRAMES_SEEN_LIMIT)
		map_free(&history->callers_by_frame);
	return map_put(&history->callers_by_frame, frame_key(frame), frame->callers);
}

struct tacho_error *history_remember(struct unwind_history *history, struct thread_history *thread,
				     size_t joined, const struct frame_mark *frames, size_t count)
{
	size_t earlier_count = thread->frames.count;

	thread->frames.count = joined;
	TRY(VEC_RESERVE(&thread->frames, count));
	struct frame_mark *all = thread->frames.items;

	for (size_t i = joined; count-- > 0; i++) {
		struct frame_mark frame = frames[count];

		frame.callers = (uint32_t)hash_mix(i ? all[i - 1].callers : 0, frame.address) | 1;
		bool is_known = i < earlier_count && all[i].sp == frame.sp &&
				all[i].callers == frame.callers;

		all[thread->frames.count++] = frame;
		/* The leaf is no call, and could be at any instruction. */
		if (!is_known && count)
			TRY(note_callers(history, &frame));
	}
	thread->outermost_sp = all[0].sp;
	return NULL;
}

void history_free(struct unwind_history *history)
{
	for (size_t i = 0; i < REMEMBERED_THREADS; i++)
		VEC_FREE(&history->threads[i].frames);
	map_free(&history->callers_by_frame);
}
