/* Plain output that may be going to a terminal. */
#pragma once

#include "base/common.h"
#include "base/text.h"

static inline bool wants_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(refusal && *refusal) && terminal && !text_equal(terminal, "dumb") && isatty(fd);
}
