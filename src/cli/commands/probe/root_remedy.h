#pragma once

#include "cli/command.h"

/* Gives an error for lack of permission the command line that would work. It may be NULL. */
MUST_CHECK struct tacho_error *with_root_remedy(const struct invocation *call,
						struct tacho_error *error);
