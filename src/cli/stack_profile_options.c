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
	const struct recording_arguments *recording = &arguments->recording;

	options.weighing = (struct weighing_options){.merge = recording_hybrid_merge(recording),
						     .counts_samples = arguments->counts_samples};
	options.event = arguments->event;
	if (!stacks->stream)
		TRY(open_recording(recording, notes, &stacks->stream));
	return stack_profile_load(stacks, &options);
}
