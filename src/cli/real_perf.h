/* What stays perf's, and finding perf itself where a link of that name may lead to tacho. */
#pragma once

#include "cli/command.h"

/* The programs called perf on the PATH that are not tacho. */
MUST_CHECK struct tacho_error *real_perf_find(struct arena *arena, string_vec *programs);

/* An error with the hint HINT_LEFT_TO_PERF if that is perf's job, or else NULL. */
MUST_CHECK struct tacho_error *refuse_perfs_command(const char *name);
/* The word is as typed, with its dashes. */
MUST_CHECK struct tacho_error *refuse_perfs_flag(const struct command *command, const char *word);

/* Whether perf's command has that long option, which is therefore no prefix of one of tacho's. */
bool is_lacking_flag(const struct command *command, const char *name);

/* If the error has that hint and there is a perf, says so and becomes it. Or returns an error. */
MUST_CHECK struct tacho_error *hand_over_to_perf(struct invocation *call,
						 struct tacho_error *error);
