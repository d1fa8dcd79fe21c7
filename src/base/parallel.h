/* A loop whose turns are spread over the CPUs. */
#pragma once

#include "base/error.h"

/*
 * Calls `turn` once for each index below `count`, on the caller's thread and on one for each
 * further CPU. After a failure no more turns begin, and the error is that of the lowest index.
 */
MUST_CHECK struct tacho_error *
parallel_for(size_t count, struct tacho_error *(*turn)(void *context, size_t index), void *context);
