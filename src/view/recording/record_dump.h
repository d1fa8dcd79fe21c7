/* A recording's records, one by one and counted by type. */
#pragma once

#include "base/out.h"
#include "perfdata/read/reader.h"

/* Reads the rest of a recording that was opened in file order. The counts come last. */
MUST_CHECK struct tacho_error *print_records(struct out *out, struct reader *reader,
					     bool dumps_each);
