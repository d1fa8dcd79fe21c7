/* The interactive table of a profile, with its call trees, flame graph and annotation. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "tui/live_source.h"
#include "tui/sheet.h"
#include "tui/tui.h"

struct browser_options {
	struct sheet_options sheet;
	struct annotation_options annotation;
	const char *search;      /* as if typed after /; may be NULL */
	const char *preamble;    /* lines to show above the table; may be NULL */
	const char *information; /* lines about the recording, for the i key; may be NULL */
	/* Opens on the code of the hottest function with this name ("": any). May be NULL. */
	const char *annotates;
	struct live_source *live; /* NULL for a recording */
};

/* Returns when the user quits, a signal asks to stop or the terminal goes away. */
MUST_CHECK struct tacho_error *browser_run(struct tui *tui, const struct browser_options *options);
