/* What this build can do, under perf's names, which clients look for. */
#pragma once

#include "base/out.h"

void print_features(struct out *out);
/* Prints its line, unless `out` is NULL. Fails if neither tacho nor perf has such a feature. */
MUST_CHECK struct tacho_error *check_feature(struct out *out, const char *name, bool *present);
