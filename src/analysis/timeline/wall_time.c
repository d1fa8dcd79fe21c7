#include "analysis/timeline/wall_time.h"

#include "analysis/sched/switch_frames.h"
#include "base/text.h"
#include "stream/interval_filter.h"

bool recording_is_of_wall_time(const struct recording_info *info)
{
	bool has_switches = false;

	if (info->is_of_wall_time)
		return true;
	/* The release that brought --wall left only the command line to tell by. */
	VEC_FOREACH(event, &info->events)
		has_switches |= (*event)->attr.context_switch;
	for (size_t i = 1; has_switches && i < info->command_line.count; i++) {
		const char *word = info->command_line.items[i];

		if (text_starts_with(word, "--wa") || (i == 1 && text_equal(word, "why")))
			return true;
	}
	return false;
}

struct tacho_error *wall_time_read(struct wall_time *wall, struct stream *stream)
{
	const struct span_reader *reader = &wall->chronicle.reader;

	if (stream->options.filter.cpus)
		return error_hint(
			error_new("a waiting thread is on no CPU, so wall time cannot take "
				  "--cpu"),
			"choose threads with --tid, or CPU time with --no-wall");
	wall->chronicle.why = &wall->why;
	TRY(interval_filter_take(stream, &wall->filter));
	TRY(chronicle_read(&wall->chronicle, stream));
	if (!reader->has_switch_records && !reader->has_switch_samples)
		return error_hint(error_new("the recording has no context switches"),
				  "make one with 'tacho record --wall'");
	return NULL;
}

void wall_time_free(struct wall_time *wall)
{
	chronicle_free(&wall->chronicle);
	why_free(&wall->why);
	filter_free(&wall->filter);
}

bool wall_time_shows(const struct wall_time *wall, size_t index)
{
	const struct tracked_thread *thread = chronicle_tracked(&wall->chronicle, index);

	return wall->chronicle.threads.items[index].stretches.count &&
	       interval_filter_has_thread(&wall->filter, thread->pid, thread->tid, thread->comm);
}

struct tacho_error *wall_time_state(struct wall_time *wall, const struct stretch *stretch,
				    const char **text)
{
	static const char *const names[] = {[SPAN_UNKNOWN] = "unknown state",
					    [SPAN_RUNNING] = "running",
					    [SPAN_RUNNABLE] = "waiting for a CPU",
					    [SPAN_BLOCKED] = "blocked"};
	struct stack_meaning meaning;

	*text = names[stretch->state];
	if (stretch->state != SPAN_BLOCKED || stretch->stack == NO_STACK)
		return NULL;
	TRY(stack_meaning_of(&wall->chronicle.meanings, stretch->stack, &meaning));
	AUTO_FREE char *name = text_format("blocked: %s", wait_kind_name(meaning.kind));

	TRY_ALLOC(name);
	return keep_text(&wall->why.texts, name, text);
}

const char *wall_time_waker(const struct wall_time *wall, struct waker waker)
{
	switch (waker.kind) {
	case WAKER_NONE:
		return NULL;
	case WAKER_TIMER:
		return "a timer";
	case WAKER_DEVICE:
		return "a device";
	case WAKER_INTERRUPT:
		return "an interrupt";
	default:
		return waker.thread == NO_THREAD ? NULL
						 : wall->chronicle.threads.items[waker.thread].comm;
	}
}

const uint32_t *wall_time_stack(const struct wall_time *wall, uint32_t stack, size_t *depth)
{
	return stack_beyond_switch(&wall->chronicle.reader, stack, depth);
}

struct wall_filling {
	struct wall_time *wall;
	struct timeline *timeline;
	bool wakers;
	struct thread thread;
	u32_vec frames; /* leaf first */
};

static struct tacho_error *push_label(struct wall_filling *filling, const char *lead,
				      const char *text)
{
	AUTO_FREE char *label = text_format("[%s%s]", lead, text);
	uint32_t frame;

	TRY_ALLOC(label);
	TRY(frames_label(&filling->timeline->stream->frames, label, &frame));
	return VEC_PUSH(&filling->frames, frame);
}

static struct tacho_error *push_stack(struct wall_filling *filling, uint32_t stack)
{
	size_t depth;
	const uint32_t *frames = wall_time_stack(filling->wall, stack, &depth);

	for (size_t i = 0; i < depth; i++)
		TRY(VEC_PUSH(&filling->frames, frames[i]));
	return NULL;
}

/* Upside down, so that the two stacks meet. An interrupt's stack is mostly its victim's. */
static struct tacho_error *push_waker(struct wall_filling *filling, struct waker waker)
{
	const char *name = wall_time_waker(filling->wall, waker);
	size_t depth = 0;
	const uint32_t *frames = waker.kind == WAKER_THREAD
					 ? wall_time_stack(filling->wall, waker.stack, &depth)
					 : NULL;

	while (depth)
		TRY(VEC_PUSH(&filling->frames, frames[--depth]));
	return name ? push_label(filling, "woken by ", name) : NULL;
}

/* The leaf is the frame that a filter of functions looks at. */
static struct tacho_error *add_frames(struct wall_filling *filling, uint64_t time, uint64_t period,
				      size_t leaf, bool is_wait)
{
	struct sample sample = {.event = filling->timeline->stream->info->events.items[0],
				.time = time,
				.period = period,
				.pid = filling->thread.pid,
				.tid = filling->thread.tid};
	struct resolved_sample resolved = {
		.sample = &sample,
		.thread = &filling->thread,
		.leaf = filling->frames.items[MIN(leaf, filling->frames.count - 1)],
		.stack = filling->frames.items,
		.depth = filling->frames.count};

	return (is_wait ? timeline_add_wait : timeline_add)(filling->timeline, &resolved);
}

static struct tacho_error *add_stretch(struct wall_filling *filling, const struct stretch *stretch)
{
	const struct filter *filter = &filling->wall->filter;
	struct time_range part;
	const char *state;

	filling->frames.count = 0;
	if (filling->wakers && stretch->state == SPAN_BLOCKED)
		TRY(push_waker(filling, stretch->waker));
	TRY(wall_time_state(filling->wall, stretch, &state));
	TRY(push_label(filling, "", state));
	size_t leaf = filling->frames.count;

	if (stretch->state != SPAN_RUNNING)
		TRY(push_stack(filling, stretch->stack));
	for (uint64_t from = stretch->start;
	     interval_filter_next(filter, from, stretch->end, &part); from = part.end)
		TRY(add_frames(filling, part.end, part.end - part.start, leaf, true));
	return NULL;
}

/* Most runs are shorter than the time between two samples, so the samples share all of them. */
static struct tacho_error *add_thread(struct wall_filling *filling,
				      const struct thread_story *story)
{
	const struct filter *filter = &filling->wall->filter;
	uint64_t running = 0, weights = 0, inside;

	VEC_FOREACH(sample, &story->samples)
		if (interval_filter_clip(filter, sample->time, sample->time, &inside))
			weights += sample->weight;
	VEC_FOREACH(stretch, &story->stretches) {
		if (!interval_filter_clip(filter, stretch->start, stretch->end, &inside) || !inside)
			continue;
		if (stretch->state == SPAN_RUNNING && weights)
			running += inside;
		else
			TRY(add_stretch(filling, stretch));
	}
	VEC_FOREACH(sample, &story->samples) {
		if (!running || !interval_filter_clip(filter, sample->time, sample->time, &inside))
			continue;
		uint64_t share = running_share(sample, &running, &weights);
		size_t depth;
		const uint32_t *frames =
			span_stack(&filling->wall->chronicle.reader, sample->stack, &depth);

		filling->frames.count = 0;
		for (size_t i = 0; i < depth; i++)
			TRY(VEC_PUSH(&filling->frames, frames[i]));
		if (depth)
			TRY(add_frames(filling, sample->time, share, 0, false));
	}
	return NULL;
}

struct tacho_error *wall_time_fill(struct wall_time *wall, bool wakers, struct timeline *timeline)
{
	struct wall_filling filling = {.wall = wall, .timeline = timeline, .wakers = wakers};
	struct tacho_error *error = NULL;

	for (size_t i = 0; !error && i < wall->chronicle.threads.count; i++) {
		const struct thread_story *story = &wall->chronicle.threads.items[i];
		const struct tracked_thread *tracked = chronicle_tracked(&wall->chronicle, i);

		filling.thread = (struct thread){.pid = tracked->pid,
						 .tid = tracked->tid,
						 .comm = story->comm ? story->comm : UNKNOWN_NAME,
						 .serial = UINT64_MAX - i};
		if (wall_time_shows(wall, i))
			error = add_thread(&filling, story);
	}
	VEC_FREE(&filling.frames);
	return error;
}
