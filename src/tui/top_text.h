/* A live profile as plain text, printed again at each update. */
#pragma once

#include "tui/live_source.h"
#include "tui/sheet.h"

struct top_text_options {
	struct sheet_options sheet;
	bool nests;         /* a level of rows for each key */
	const char *widths; /* as in struct text_style */
	struct live_source *live;
	const struct notes *notes;
	int signal_fd;
	int (*check_stop_signals)(void);
};

/* Returns when a signal asks to stop, a line that starts with q is typed, or the source ends. */
MUST_CHECK struct tacho_error *top_text_run(struct out *out,
					    const struct top_text_options *options);
