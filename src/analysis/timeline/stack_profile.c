#include "analysis/timeline/stack_profile.h"

#include "base/text.h"
#include "sample/attrs.h"

struct stack_loading {
	struct stack_profile *stacks;
	const struct stack_profile_options *options;
};

static struct tacho_error *take_sample(void *context, const struct stream_event *event)
{
	const struct stack_loading *loading = context;
	const struct stack_profile_options *options = loading->options;

	TRY(profile_count(loading->stacks->profile, event->resolved));
	if (options->on_sample)
		TRY(options->on_sample(options->context, loading->stacks->profile,
				       event->resolved));
	if (options->skips_stacks)
		return NULL;
	/* Counted samples cannot be cut into pieces. */
	bool is_wait = !options->weighing.counts_samples &&
		       text_starts_with(event->resolved->sample->event->name, OFF_CPU_EVENT);

	return (is_wait ? timeline_add_wait : timeline_add)(&loading->stacks->timeline,
							    event->resolved);
}

static bool weighs_wall_time(const struct stack_profile_options *options,
			     const struct recording_info *info)
{
	if (options->event)
		return text_equal(options->event, WALL_EVENT);
	return choice_or(options->wall, options->wakers || (options->prefers_wall &&
							    !options->weighing.counts_samples &&
							    recording_is_of_wall_time(info)));
}

static struct tacho_error *load_wall_time(struct stack_profile *stacks,
					  const struct stack_profile_options *options)
{
	static const struct event_attr clock = {.type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_CPU_CLOCK,
						.sample_period = NS_PER_MS};
	struct weighing weighing = {.name = WALL_EVENT,
				    .measure = "wall time, summed over threads",
				    .attr = &clock,
				    .in_nanoseconds = true,
				    .is_off_cpu = true};

	if (options->weighing.counts_samples)
		return error_new("wall time is not made of samples, so it cannot take --samples");
	TRY_ALLOC(stacks->wall = calloc(1, sizeof(*stacks->wall)));
	TRY(wall_time_read(stacks->wall, stacks->stream));
	if (options->wakers && !stacks->wall->chronicle.reader.has_wakes)
		return error_hint(error_new("the recording has no wake-ups"),
				  "make one as root with 'tacho record --wall'");
	if (!options->skips_stacks)
		TRY(wall_time_fill(stacks->wall, options->wakers, &stacks->timeline));
	TRY_ALLOC(weighing.events =
			  arena_array(&stacks->weighings.arena, stacks->stream->info->events.count,
				      sizeof(*weighing.events)));
	weighing.events[0].per_period = 1;
	TRY(VEC_PUSH(&stacks->weighings.list, weighing));
	stacks->weighing = stacks->weighings.list.items;
	timeline_shorten_names(&stacks->timeline);
	return timeline_spread_waits(&stacks->timeline);
}

struct tacho_error *stack_profile_load(struct stack_profile *stacks,
				       const struct stack_profile_options *options)
{
	struct stream *stream = stacks->stream;
	struct stream_needs needs = {.detail = options->on_sample ? options->detail
					       : options->timeline.by_address ||
							       options->timeline.keeps_places
						       ? DETAIL_ADDRESS
						       : DETAIL_SYMBOL,
				     .stacks = !options->skips_stacks};
	struct stack_loading loading = {.stacks = stacks, .options = options};

	stacks->timeline = (struct timeline){.stream = stream, .options = options->timeline};
	if (!options->on_sample && weighs_wall_time(options, stream->info))
		return load_wall_time(stacks, options);
	TRY(profile_create(stream, &(struct profile_options){0}, &stacks->profile));
	TRY(stream_run(
		stream,
		&(struct analysis){.needs = needs, .context = &loading, .on_event = take_sample}));
	TRY(timeline_spread_waits(&stacks->timeline));
	timeline_shorten_names(&stacks->timeline);
	TRY(weighings_build(stacks->profile, &options->weighing, stream->options.notes,
			    &stacks->weighings));
	return weighings_choose(&stacks->weighings, options->event, &stacks->weighing);
}

void stack_profile_free(struct stack_profile *stacks)
{
	bound_metrics_free(&stacks->metrics);
	weighings_free(&stacks->weighings);
	timeline_free(&stacks->timeline);
	if (stacks->wall)
		wall_time_free(stacks->wall);
	free(stacks->wall);
	profile_destroy(stacks->profile);
	stream_close(stacks->stream);
}

void stack_profile_title(const struct stack_profile *stacks, struct out *out)
{
	const string_vec *words = &stack_profile_info(stacks)->command_line;
	size_t first = 0;

	for (size_t i = words->count; i-- > 1;)
		first = text_equal(words->items[i - 1], "--") ? i : first;
	for (size_t i = first; i < words->count; i++)
		out_printf(out, "%s%s", i > first ? " " : "",
			   i ? words->items[i] : path_base_name(words->items[i]));
	if (!words->count)
		out_text(out, path_base_name(stacks->stream->options.path));
}
