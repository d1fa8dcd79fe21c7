/* What a typed search finds. */
#pragma once

#include "base/common.h"

#include <string.h>

enum { SEARCH_LIMIT = 256 };

/* Ignores letter case unless the wanted text has a capital. */
static inline bool search_matches(const char *text, const char *wanted)
{
	return strpbrk(wanted, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? strstr(text, wanted)
							     : strcasestr(text, wanted);
}
