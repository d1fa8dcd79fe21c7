#pragma once

#include "base/arena.h"

/* A copy with ASCII letters in lower case, or NULL when memory runs out. */
static inline char *arena_lower_case(struct arena *arena, const char *text)
{
	char *copy = arena_string(arena, text);

	for (char *c = copy; c && *c; c++)
		if (*c >= 'A' && *c <= 'Z')
			*c += 'a' - 'A';
	return copy;
}
