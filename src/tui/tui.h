/* The terminal UI as a whole: whether it can run, its notes, and the bar for a long load. */
#pragma once

#include "base/error.h"

struct tui;

struct tui_options {
	const struct notes *notes; /* gets what was noted, once the terminal is restored */
	/* As in cli/stop_signals.h. They are first called when a screen opens. */
	struct tacho_error *(*catch_stop_signals)(int *fd);
	int (*check_stop_signals)(void);
};

/* Why the browser cannot run here, or NULL if it can. */
const char *tui_obstacle(void);

/* Leaves the terminal alone until a screen opens. */
MUST_CHECK struct tacho_error *tui_create(const struct tui_options *options, struct tui **tui);
/* Restores the terminal, and passes the notes on. */
void tui_destroy(struct tui *tui);
DEFINE_AUTO(struct tui, tui_destroy)

/* Notes sent here, from any thread, are shown in the browser. */
const struct notes *tui_notes(struct tui *tui);

/*
 * Shows a load's progress from 0 to 1, once it has taken a moment; 0 means that the end is unknown.
 * The context is the tui. It reads the clock, so call it every few thousand samples.
 */
void tui_progress(void *context, double fraction);
