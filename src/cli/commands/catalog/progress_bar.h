/* An import's progress on standard error: a bar on a terminal, and elsewhere a line for each stage.
 */
#pragma once

#include "catalog/import/import.h"
#include "cli/command.h"

struct progress_bar {
	struct import_progress progress; /* stops the import on Ctrl-C */
	struct notes notes;              /* clears the bar before each note */

	struct invocation *call;
	const char *stage;
	uint64_t opened_at, drawn_at;
	bool on_terminal, is_drawn;
};

MUST_CHECK struct tacho_error *progress_bar_open(struct invocation *call, struct progress_bar *bar);
/* Takes one that is all zeros too. */
void progress_bar_close(struct progress_bar *bar);
