#include "analysis/timeline/stack_profile.h"

#include "base/text.h"

struct tacho_error *stack_profile_load(struct stack_profile *stacks,
				       const struct stack_profile_options *options)
{
	struct resolver *resolver = stacks->replay.resolver;
	const struct resolved_sample *resolved;

	stacks->timeline = (struct timeline){.resolver = resolver, .options = options->timeline};
	TRY(profile_create(resolver, &(struct profile_options){0}, &stacks->profile));
	for (;;) {
		TRY(replay_next(&stacks->replay, &resolved));
		if (!resolved)
			break;
		TRY(options->count ? options->count(options->context, stacks->profile, resolved)
				   : profile_count(stacks->profile, resolved));
		if (!options->skips_stacks)
			TRY(timeline_add(&stacks->timeline, resolved));
	}
	TRY(weighings_build(stacks->profile, &options->weighing, resolver->options.notes,
			    &stacks->weighings));
	return weighings_choose(&stacks->weighings, options->event, &stacks->weighing);
}

void stack_profile_free(struct stack_profile *stacks)
{
	weighings_free(&stacks->weighings);
	timeline_free(&stacks->timeline);
	profile_destroy(stacks->profile);
	replay_close(&stacks->replay);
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
		out_text(out, path_base_name(stacks->replay.path));
}
