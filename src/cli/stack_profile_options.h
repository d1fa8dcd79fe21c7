/* The options and the loading that 'export', 'diff' and 'profile' share. */
#pragma once

#include "analysis/timeline/stack_profile.h"
#include "cli/recording_options.h"

struct stack_profile_arguments {
	struct recording_arguments recording;
	const char *event;
	bool counts_samples;
};

/* With offsets in that struct. */
extern const struct option weighing_options[];

/* `options` says what to keep, and gets the rest from the arguments. */
MUST_CHECK struct tacho_error *open_stack_profile(const struct stack_profile_arguments *arguments,
						  struct stack_profile_options options,
						  const struct notes *notes,
						  struct stack_profile *stacks);
