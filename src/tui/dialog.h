/* Small screens that are drawn over another: a text, a menu, a question. */
#pragma once

#include "tui/terminal.h"

MUST_CHECK struct tacho_error *dialog_text(struct tui *tui, const char *title, const char *text);

/* Shows the error, which may be NULL, and frees it; but running out of memory is passed on. */
MUST_CHECK struct tacho_error *dialog_error(struct tui *tui, struct tacho_error *error);

/* Takes one item a line. *choice is where the cursor starts, and -1 if nothing was chosen. */
MUST_CHECK struct tacho_error *dialog_menu(struct tui *tui, const char *title, const char *items,
					   int *choice);

/* Reads a line. After Escape, *answered is false and the answer is as it was. */
MUST_CHECK struct tacho_error *dialog_ask(struct tui *tui, const char *question, char *answer,
					  size_t size, bool *answered);

/* Writes the text to the first of NAME.0, NAME.1... that does not exist, and says which. */
MUST_CHECK struct tacho_error *dialog_save(struct tui *tui, const char *name, struct out *text);
