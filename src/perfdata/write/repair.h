/* Copies every whole record of a recording into a finished file. */
#pragma once

#include "base/error.h"

struct repair_totals {
	uint64_t records, samples;
};

/* A file that has the output's name is kept with ".old" after it. */
MUST_CHECK struct tacho_error *repair_recording(const char *input, const char *output,
						const struct notes *notes,
						struct repair_totals *totals);
