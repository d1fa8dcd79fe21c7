#include "cli/picture_options.h"

const struct option weighing_options[] = {
	{'e', "event", "EVENT",
	 "weigh by this event (default: merged instructions, or else the first)", OPTION_TEXT,
	 offsetof(struct picture_arguments, event)},
	{0, "samples", NULL, "count samples, whatever their periods", OPTION_FLAG,
	 offsetof(struct picture_arguments, counts_samples)},
	{0},
};

struct tacho_error *open_picture(const struct picture_arguments *arguments,
				 struct picture_options options, const struct notes *notes,
				 struct picture *picture)
{
	struct recording_arguments recording = arguments->recording;

	recording.resolver.stacks = !options.skips_stacks;
	if (!options.count)
		recording.resolver.detail =
			options.timeline.by_address ? DETAIL_ADDRESS : DETAIL_SYMBOL;
	options.weighing = (struct weighing_options){recording_hybrid_merge(&recording),
						     arguments->counts_samples};
	options.event = arguments->event;
	if (!picture->replay.reader)
		TRY(open_recording(&recording, notes, &picture->replay));
	TRY(start_recording_replay(&recording, notes, &picture->replay));
	return picture_load(picture, &options);
}
