#include "profile/picture.h"

#include "base/text.h"

struct tacho_error *picture_load(struct picture *picture, const struct picture_options *options)
{
	struct resolver *resolver = picture->replay.resolver;
	const struct resolved_sample *resolved;

	picture->timeline = (struct timeline){resolver, options->timeline};
	TRY(profile_create(resolver, &(struct profile_options){0}, &picture->profile));
	for (;;) {
		TRY(replay_next(&picture->replay, &resolved));
		if (!resolved)
			break;
		TRY(options->count ? options->count(options->context, picture->profile, resolved)
				   : profile_count(picture->profile, resolved));
		if (!options->skips_stacks)
			TRY(timeline_add(&picture->timeline, resolved));
	}
	TRY(weighings_build(picture->profile, &options->weighing, resolver->options.notes,
			    &picture->weighings));
	return weighings_choose(&picture->weighings, options->event, &picture->weighing);
}

void picture_free(struct picture *picture)
{
	weighings_free(&picture->weighings);
	timeline_free(&picture->timeline);
	profile_destroy(picture->profile);
	replay_close(&picture->replay);
}

void picture_title(const struct picture *picture, struct out *out)
{
	const string_vec *words = &picture_info(picture)->command_line;
	size_t first = 0;

	for (size_t i = words->count; i-- > 1;)
		first = text_equal(words->items[i - 1], "--") ? i : first;
	for (size_t i = first; i < words->count; i++)
		out_printf(out, "%s%s", i > first ? " " : "",
			   i ? words->items[i] : path_base_name(words->items[i]));
	if (!words->count)
		out_text(out, path_base_name(picture->replay.path));
}
