/* The few terminal sequences that plain output uses. */
#pragma once

#include "base/out.h"

#define COLOUR_BAD "\033[31m"
#define COLOUR_GOOD "\033[32m"
#define COLOUR_BOLD "\033[1m"
#define CLEAR_SCREEN "\033[H\033[2J"
#define COLOUR_END "\033[0m"

static inline void out_colour(struct out *out, bool enabled, const char *colour)
{
	if (enabled)
		out_text(out, colour);
}
