/* The top-down verdict of a recording, and the functions and lines that lead to it. */
#pragma once

#include "profile/report.h"

/* The report's rows must be functions, and its frames have DETAIL_ADDRESS. */
MUST_CHECK struct tacho_error *print_topdown(struct out *out, const struct report *report);
