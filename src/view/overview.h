/* What 'profile' prints: the hottest functions, and how far they can be trusted. */
#pragma once

#include "profile/picture.h"

MUST_CHECK struct tacho_error *print_overview_of_picture(struct out *out,
							 const struct picture *picture);
