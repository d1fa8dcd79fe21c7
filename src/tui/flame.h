/* The screen of a flame graph, which grows down from its root. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "tui/sheet.h"
#include "tui/tui.h"

/* Draws the samples that the sheet's zooms let through. */
MUST_CHECK struct tacho_error *flame_run(struct tui *tui, const struct sheet *sheet,
					 struct annotation_options *annotation);
