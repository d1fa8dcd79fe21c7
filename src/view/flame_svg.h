/* A flame graph as a picture that needs no script. */
#pragma once

#include "profile/flame.h"

struct flame_picture {
	const struct flame *flame;
	const struct weighing *weighing;
	const char *title;
	bool inverted;     /* grows downwards */
	bool differential; /* coloured by the change from FLAME_OLD */
};

MUST_CHECK struct tacho_error *flame_svg(struct out *out, const struct flame_picture *picture);
