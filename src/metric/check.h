/* Finds the mistakes in a catalog file before anything is counted. */
#pragma once

#include "event/event.h"

struct check_totals {
	size_t events, metrics, problems;
	size_t elsewhere; /* metrics for another machine, whose events could not be tried */
};

/* The file must be among names->metric_files. Each problem goes to `problems` as a note. */
MUST_CHECK struct tacho_error *check_catalog_file(struct event_names *names, const char *path,
						  const struct notes *problems,
						  struct check_totals *totals);
