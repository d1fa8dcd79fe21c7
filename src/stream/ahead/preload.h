/* Reads symbols and debug information on every CPU, an object on each, before they are asked for.
 */
#pragma once

#include "stream/frames.h"

struct wanted_place {
	struct image *image;
	uint64_t position;
	bool with_inlines;
};

typedef VEC(struct wanted_place) wanted_place_vec;

/* Changes the list. No result changes, only its speed. */
MUST_CHECK struct tacho_error *preload_places(struct frames *frames, wanted_place_vec *places);
/* For a caller that is about to ask for the source of every frame. */
MUST_CHECK struct tacho_error *preload_sources(struct frames *frames);
