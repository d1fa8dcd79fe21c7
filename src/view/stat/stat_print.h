/* Counts and metrics as text, CSV or JSON. */
#pragma once

#include "view/stat/stat_lines.h"

/* What the text for people says around the counts of a whole measurement. */
struct stat_summary {
	const char *subject; /* "'ls -l'", "process id '12'" */
	unsigned runs, passes;
	unsigned levels;          /* of the tree, if each had runs of its own */
	const u64_vec *durations; /* of each run, for a table of them; may be NULL */
	bool has_cpu_times;
	uint64_t user, system;
};

/* Prints printer->results. `summary` is NULL for an interval. */
MUST_CHECK struct tacho_error *stat_print(struct stat_printer *printer,
					  const struct stat_summary *summary);
/* A note in a form that readers of the format pass over. */
void stat_print_note(struct stat_printer *printer, const char *text);
void stat_printer_free(struct stat_printer *printer);

/* The forms themselves. */
void stat_print_text(struct stat_printer *printer, const struct stat_summary *summary);
MUST_CHECK struct tacho_error *stat_print_table(struct stat_printer *printer);
/* The top-down trees with their verdicts, and the histograms. */
void stat_draw(struct stat_printer *printer);
