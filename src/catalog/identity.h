/* Matching the patterns by which catalogs name CPUs and PMUs. */
#pragma once

#include "base/common.h"

enum { PATTERN_LENGTH_LIMIT = 255 };

/* Whether an extended regular expression matches all of the text. */
bool pattern_matches(const char *pattern, const char *text);
