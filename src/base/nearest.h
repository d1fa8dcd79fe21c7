/* The known names closest to a mistyped one. */
#pragma once

#include "base/error.h"

enum { NEAREST_NAMES = 3, NEAREST_NAME_LIMIT = 128 };

/* Set `wanted`, zero the rest, and offer every known name. Names are copied. */
struct nearest {
	const char *wanted;
	size_t count;
	struct {
		char name[NEAREST_NAME_LIMIT];
		size_t distance;
	} best[NEAREST_NAMES];
};

void nearest_offer(struct nearest *nearest, const char *name);

/* Gives the error the hint "did you mean ...?" where a name is close, followed by `otherwise`. */
MUST_CHECK struct tacho_error *nearest_hint(const struct nearest *nearest,
					    struct tacho_error *error, const char *otherwise);
