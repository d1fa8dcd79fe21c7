/* What the files of this folder share: the terminal's state and its keys. */
#pragma once

#include "base/intern.h"
#include "base/out.h"
#include "tui/tui.h"

#include <pthread.h>
#include <stdio.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

enum {
	KEY_ESCAPE = 27,
	KEY_DELETE = 127,
	KEY_NONE = KEY_MAX + 1, /* only draw again */
	KEY_UPDATE,             /* a live profile is due for its next picture */
	MESSAGE_LIMIT = 512,
	NOTE_LIMIT = 200,
};

struct tui {
	struct tui_options options;
	struct notes collector;
	pthread_mutex_t notes_lock;
	struct interner notes;
	uint64_t progress_start, progress_due;
	bool progress_shown;

	SCREEN *screen; /* NULL until a screen opens */
	FILE *keyboard;
	int stop_fd;
	bool utf8, colour;
	bool leaving;                /* closes every screen */
	char message[MESSAGE_LIMIT]; /* on the last line, until the next key */
	struct live_source *live;    /* is kept running while waiting for a key */
	struct screen *front;
};

/* Does nothing if the terminal is already taken. */
MUST_CHECK struct tacho_error *terminal_take(struct tui *tui);
void terminal_restore(struct tui *tui);

/* Sets tui->leaving if a signal asks to stop or the terminal is gone. Enter is always '\n'. */
MUST_CHECK struct tacho_error *terminal_next_key(struct tui *tui, int *key);

void tui_say(struct tui *tui, const char *format, ...) PRINTF_LIKE(2);
void tui_clear_progress(struct tui *tui);

/* Writes up to `limit` notes, one a paragraph, and returns how many there are in all. */
size_t tui_write_notes(struct tui *tui, size_t limit, struct out *out);
