#include "analysis/timeline/stack_profile.h"

#include "base/text.h"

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
	return options->skips_stacks ? NULL
				     : timeline_add(&loading->stacks->timeline, event->resolved);
}

struct tacho_error *stack_profile_load(struct stack_profile *stacks,
				       const struct stack_profile_options *options)
{
	struct stream *stream = stacks->stream;
	struct stream_needs needs = {.detail = options->on_sample             ? options->detail
					       : options->timeline.by_address ? DETAIL_ADDRESS
									      : DETAIL_SYMBOL,
				     .stacks = !options->skips_stacks};
	struct stack_loading loading = {.stacks = stacks, .options = options};

	stacks->timeline = (struct timeline){.stream = stream, .options = options->timeline};
	TRY(profile_create(stream, &(struct profile_options){0}, &stacks->profile));
	TRY(stream_run(
		stream,
		&(struct analysis){.needs = needs, .context = &loading, .on_event = take_sample}));
	TRY(weighings_build(stacks->profile, &options->weighing, stream->options.notes,
			    &stacks->weighings));
	return weighings_choose(&stacks->weighings, options->event, &stacks->weighing);
}

void stack_profile_free(struct stack_profile *stacks)
{
	bound_metrics_free(&stacks->metrics);
	weighings_free(&stacks->weighings);
	timeline_free(&stacks->timeline);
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
