/* A type's layout, with the samples on each field and the borders of cache lines. */
#pragma once

#include "analysis/types/type_usage.h"

/* Shares are of the type's own samples. The table lives in the arena. */
MUST_CHECK struct tacho_error *type_layout_table(const struct type_usage *usage, unsigned line_size,
						 struct arena *arena, struct table **table);
