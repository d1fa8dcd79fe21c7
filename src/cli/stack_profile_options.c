#include "cli/stack_profile_options.h"

const struct option weighing_options[] = {
	{'e', "event", "EVENT",
	 "weigh by this event (default: merged instructions, or else the first)", OPTION_TEXT,
	 offsetof(struct stack_profile_arguments, event)},
	{0, "samples", NULL, "count samples, whatever their periods", OPTION_FLAG,
	 offsetof(struct stack_profile_arguments, counts_samples)},
	{0},
};

struct tacho_error *open_stack_profile(const struct stack_profile_arguments *arguments,
				       struct stack_profile_options options,
				       const struct notes *notes, struct stack_profile *stacks)
{
	struct recording_arguments recording = arguments->recording;

	recording.resolver.stacks = !options.skips_stacks;
	if (!options.count)
		recording.resolver.detail =
			options.timeline.by_address ? DETAIL_ADDRESS : DETAIL_SYMBOL;
	options.weighing = (struct weighing_options){.merge = recording_hybrid_merge(&recording),
						     .counts_samples = arguments->counts_samples};
	options.event = arguments->event;
	if (!stacks->replay.reader)
		TRY(open_recording(&recording, notes, &stacks->replay));
	TRY(start_recording_replay(&recording, notes, &stacks->replay));
	return stack_profile_load(stacks, &options);
}
