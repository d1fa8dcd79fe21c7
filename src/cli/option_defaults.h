/* The settings that stand for a command's flags. */
#pragma once

#include "cli/command.h"

/* Gives each to `take` as a long option's word without its dashes, as in "sort=dso". */
MUST_CHECK struct tacho_error *
take_option_defaults(struct invocation *call,
		     struct tacho_error *(*take)(void *context, const char *word), void *context);
