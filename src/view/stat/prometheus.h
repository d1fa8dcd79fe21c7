/* Counts and metrics in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include "view/stat/stat_lines.h"

/* Set the path, and zero the rest. */
struct prometheus_file {
	const char *path;
	VEC(double) totals; /* for each of results.counts */
};

/* Adds an interval's counts to the totals, and replaces the file in one step. */
MUST_CHECK struct tacho_error *prometheus_update(struct prometheus_file *file,
						 const struct results *results);
void prometheus_file_free(struct prometheus_file *file);
