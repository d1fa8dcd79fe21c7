/* The screen of an annotated function. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "tui/sheet.h"
#include "tui/tui.h"

/*
 * Counts the samples that the sheet's zooms let through, and keeps the user's choices in `options`.
 * *closing_key stays as it is if the function has no code to show, which a dialog explains.
 */
MUST_CHECK struct tacho_error *code_screen_run(struct tui *tui, const struct sheet *sheet,
					       uint32_t frame, struct annotation_options *options,
					       int *closing_key);
