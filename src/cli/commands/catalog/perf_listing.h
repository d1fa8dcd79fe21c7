/* The events and metrics that perf itself knows. */
#pragma once

#include "base/error.h"

/* What `perf list --json` prints. A NULL program is the first perf on the PATH that is not tacho.
 */
MUST_CHECK struct tacho_error *real_perf_list(const char *program, char **text);
