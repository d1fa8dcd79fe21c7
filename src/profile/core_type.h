/* Core types as the headers of narrow columns. */
#pragma once

#include <string.h>

enum { CORE_TYPE_NAME_WIDTH = 11 };

/* "cortex_a55" for the PMU "armv8_cortex_a55": the end of a long name tells it from the others. */
static inline const char *core_type_short_name(const char *pmu)
{
	while (strlen(pmu) > CORE_TYPE_NAME_WIDTH && strchr(pmu, '_'))
		pmu = strchr(pmu, '_') + 1;
	return pmu;
}
