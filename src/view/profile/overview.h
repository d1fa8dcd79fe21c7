/* What 'profile' prints: the hottest functions, and how far they can be trusted. */
#pragma once

#include "analysis/timeline/stack_profile.h"

MUST_CHECK struct tacho_error *print_hottest_functions(struct out *out,
						       const struct stack_profile *stacks);
