/* Matching the patterns by which catalogs name CPUs and PMUs. */
#pragma once

#include "base/common.h"

#include <regex.h>

enum { PATTERN_LENGTH_LIMIT = 255 };

/* Whether an extended regular expression matches all of the text. */
bool pattern_matches(const char *pattern, const char *text);
/* False for an expression that is wrong, or so large that it would take long. */
bool pattern_compile(const char *pattern, regex_t *regex);
