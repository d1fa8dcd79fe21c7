/* Tables as 'perf report --stdio' prints them. */
#pragma once

#include "profile/report.h"
#include "table/text.h"

/* A table for each view that has samples, with call graphs. Without its header it has no title. */
MUST_CHECK struct tacho_error *print_report(struct out *out, const struct report *report,
					    const struct text_style *style, bool nests);
