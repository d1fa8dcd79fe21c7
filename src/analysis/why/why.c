#include "analysis/why/why.h"

#include "analysis/why/chronicle.h"

static struct tacho_error *choose_range(const struct stream *stream, const char *times,
					struct time_range *range)
{
	AUTO(filter_free) struct filter filter = {0};

	TRY(filter_parse(&(struct filter_options){.times = times}, stream->info, &filter));
	if (filter.times.count > 1)
		return error_new("--time: 'why' explains one range at a time");
	*range =
		filter.times.count ? filter.times.items[0] : (struct time_range){.end = UINT64_MAX};
	return NULL;
}

static struct tacho_error *sum_threads(struct chronicle *chronicle)
{
	struct time_range seen = {.start = UINT64_MAX};
	struct why *why = chronicle->why;

	for (size_t i = 0; i < chronicle->threads.count; i++) {
		const struct thread_story *thread = &chronicle->threads.items[i];
		struct why_thread sums = {
			.pid = chronicle_tracked(chronicle, i)->pid,
			.tid = chronicle_tracked(chronicle, i)->tid,
			.comm = thread->comm,
			.command =
				chronicle->threads.items[chronicle_leader(chronicle, i)].command};

		VEC_FOREACH(stretch, &thread->stretches) {
			sums.states[stretch->state] += chronicle_length(chronicle, stretch);
			why->states[stretch->state] += chronicle_length(chronicle, stretch);
			sums.lifetime += chronicle_length(chronicle, stretch);
			why->has_stacks |= stretch->state == SPAN_BLOCKED &&
					   stretch->stack != NO_STACK &&
					   chronicle->reader.has_wakes;
			seen.start = MIN(seen.start, stretch->start);
			seen.end = MAX(seen.end, stretch->end);
		}
		if (sums.lifetime)
			TRY(VEC_PUSH(&why->threads, sums));
	}
	chronicle->range.start = MAX(chronicle->range.start, seen.start);
	chronicle->range.end = MIN(chronicle->range.end, seen.end);
	why->elapsed = why->threads.count ? chronicle->range.end - chronicle->range.start : 0;
	return NULL;
}

static int compare_wait_pointers(const void *left, const void *right)
{
	const struct why_wait *a = *(const struct why_wait *const *)left;
	const struct why_wait *b = *(const struct why_wait *const *)right;

	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a, b);
}

/* The stretches and the parts of the path point to the waits, and follow them. */
static struct tacho_error *sort_waits(const struct chronicle *chronicle)
{
	struct why *why = chronicle->why;
	AUTO_VEC __typeof__(why->waits) before = why->waits;
	AUTO_VEC VEC(const struct why_wait *) order = {0};
	AUTO_VEC u32_vec places = {0};

	why->waits = (__typeof__(why->waits)){0};
	TRY(VEC_EXTEND_TO(&places, before.count));
	if (!places.items)
		return NULL;
	VEC_FOREACH(wait, &before)
		TRY(VEC_PUSH(&order, wait));
	VEC_SORT(&order, compare_wait_pointers);
	VEC_FOREACH(wait, &order) {
		places.items[*wait - before.items] = (uint32_t)why->waits.count;
		TRY(VEC_PUSH(&why->waits, **wait));
	}
	VEC_FOREACH(part, &why->critical_path)
		if (part->wait)
			part->wait = &why->waits.items[places.items[part->wait - before.items]];
	VEC_FOREACH(thread, &chronicle->threads)
		VEC_FOREACH(stretch, &thread->stretches)
			stretch->wait = stretch->wait < places.count ? places.items[stretch->wait]
								     : stretch->wait;
	return NULL;
}

static int compare_parts(const void *left, const void *right)
{
	return COMPARE(((const struct why_part *)right)->total,
		       ((const struct why_part *)left)->total);
}

static int compare_steps(const void *left, const void *right)
{
	return COMPARE(((const struct why_step *)left)->start,
		       ((const struct why_step *)right)->start);
}

static struct tacho_error *shorten(struct why *why, const struct short_names *names,
				   const char **function)
{
	uint32_t id;

	if (!*function)
		return NULL;
	TRY(intern_string(&why->texts, short_names_find(names, *function), &id));
	*function = interned_bytes(&why->texts, id);
	return NULL;
}

static struct tacho_error *shorten_names(struct why *why, const struct short_names *names)
{
	VEC_FOREACH(wait, &why->waits) {
		TRY(shorten(why, names, &wait->function));
		TRY(shorten(why, names, &wait->woken_by.function));
		for (size_t i = 0; i < WHY_CALLERS; i++)
			TRY(shorten(why, names, &wait->callers[i]));
	}
	VEC_FOREACH(part, &why->critical_path)
		TRY(shorten(why, names, &part->function));
	VEC_FOREACH(deadlock, &why->deadlocks)
		for (size_t i = 0; i < deadlock->count; i++)
			TRY(shorten(why, names, &deadlock->threads[i].function));
	return NULL;
}

struct tacho_error *chronicle_explain(struct chronicle *chronicle,
				      const struct why_options *options)
{
	struct why *why = chronicle->why;

	TRY(sum_threads(chronicle));
	if (!why->threads.count)
		return error_new("the recording follows no thread%s",
				 options->times ? " in that time" : "");
	why->has_wakers = chronicle->reader.has_wakes;
	if (why->has_stacks || why->has_wakers)
		TRY(find_causes(chronicle));
	if (why->has_wakers)
		TRY(find_critical_path(chronicle, options->tid));
	VEC_FOREACH(wait, &why->waits)
		wait->is_idle &= why->has_wakers && why->has_stacks;
	TRY(find_deadlocks(chronicle));
	TRY(sort_waits(chronicle));
	VEC_SORT(&why->critical_path, compare_parts);
	VEC_SORT(&why->steps, compare_steps);
	return shorten_names(why, chronicle->reader.stream->frames.short_names);
}

struct tacho_error *why_explain(struct stream *stream, const struct why_options *options,
				struct why *why)
{
	AUTO(chronicle_free) struct chronicle chronicle = {.why = why};

	TRY(choose_range(stream, options->times, &chronicle.range));
	TRY(chronicle_read(&chronicle, stream));
	if (!chronicle.reader.has_switch_records && !chronicle.reader.has_switch_samples)
		return error_hint(error_new("the recording has no context switches"),
				  "make one with 'tacho why COMMAND' or 'tacho record --wall'");
	return chronicle_explain(&chronicle, options);
}

void why_state_trust(struct stream *stream, const struct notes *notes)
{
	enum { FEW_PART = 20 };
	struct stack_counts counts = stream->trust.stacks;
	uint64_t reaching_entry = counts.whole + counts.joined;

	if (counts.cut + counts.stuck <= reaching_entry / FEW_PART)
		stream->trust.stacks = (struct stack_counts){.whole = reaching_entry};
	stream_state_trust(stream, notes);
	stream->trust.stacks = counts;
}

void why_free(struct why *why)
{
	VEC_FREE(&why->threads);
	VEC_FREE(&why->waits);
	VEC_FREE(&why->critical_path);
	VEC_FREE(&why->steps);
	VEC_FREE(&why->deadlocks);
	VEC_FREE(&why->quotas);
	interner_free(&why->texts);
	arena_free(&why->arena);
}

void why_state_cost(const struct stream *stream, const struct why *why, const struct notes *notes)
{
	enum { COSTLY_RATE = 10000, FEW_STACKS = 20000 };
	const struct stack_counts *counts = &stream->trust.stacks;
	uint64_t stacks = counts->whole + counts->joined + counts->cut + counts->stuck;
	double rate = (double)stacks * 1e9 / (double)MAX(why->elapsed, 1);

	if (why->has_stacks && stacks > FEW_STACKS && rate > COSTLY_RATE)
		note(notes,
		     "%.0f stacks a second were taken, which can slow a program by a third; "
		     "compare with a run that is not recorded",
		     rate);
}
