/* A recording of counts, as 'perf script' prints one. */
#pragma once

#include "base/out.h"
#include "perfdata/read/reader.h"

/* Takes over a reader that has given no record yet. */
MUST_CHECK struct tacho_error *print_script_counts(struct out *out, struct reader *file,
						   const char *path);
