/* The straight code between two recorded branches, and the cycles that it took. */
#pragma once

#include "profile/layout.h"

extern const struct sort_key block_keys[];

/* Puts the columns of --total-cycles in place of the layout's numbers. */
MUST_CHECK struct tacho_error *layout_show_blocks(struct layout *layout);
