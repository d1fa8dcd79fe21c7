/* One view that takes the keys until it is closed, and the scrolling list that most views have. */
#pragma once

#include "tui/pen.h"
#include "tui/search.h"

struct list {
	size_t count, cursor, top;
	int y, height;
	int scroll;     /* cells that are out of sight on the left */
	bool no_cursor; /* the keys move the text instead */
};

/* Gives the list these lines of the screen, and brings the cursor into them. */
void list_place(struct list *list, int y, int height);
void list_centre_on(struct list *list, size_t item);
/* One past the last item that is in sight. */
size_t list_end(const struct list *list);
/* For an item that is in sight; it is scrolled, and knows whether it is on the cursor. */
struct pen list_pen(const struct tui *tui, const struct list *list, size_t item);

/*
 * Moves to the next item, in a circle, for which `matches` is true. With a step of 0 it looks
 * forwards from the cursor's own.
 */
bool list_find(struct list *list, int step, bool (*matches)(void *context, size_t item),
	       void *context);

/* Acts on the keys /, n and N: asks for a text, or finds it again. It has SEARCH_LIMIT bytes. */
MUST_CHECK struct tacho_error *list_search(struct tui *tui, struct list *list, int key,
					   char *wanted,
					   bool (*matches)(void *context, size_t item),
					   void *context);

struct key_binding {
	const char *label; /* NULL ends a table */
	const char *keys;
	const char *help;
	struct tacho_error *(*act)(void *context, int key);
	bool (*applies)(const void *context); /* NULL: always */
	int special[4];                       /* more keys, such as arrows */
};

/* Every screen closes on q and Escape and helps on ?, unless it binds them. */
struct screen {
	struct tui *tui;
	void *context;
	struct tacho_error *(*draw)(void *context);
	struct tacho_error *(*update)(void *context); /* the live profile changed; may be NULL */
	const struct key_binding *bindings;           /* may be NULL */
	struct list *list;                            /* takes the keys that move; may be NULL */
	/* Makes it a dialog, drawn over its parent. It gets the keys that nothing else took. */
	void (*other_key)(void *context, int key);
	struct tacho_error *(*start)(void *context); /* before the first key; may be NULL */
	struct screen *parent;
	int closing_key; /* setting it closes the screen */
};

MUST_CHECK struct tacho_error *screen_run(struct screen *screen);

/* The first line. `corner` goes on the right, if there is room. */
void draw_title(const struct tui *tui, const char *text, const char *corner);
/*
 * The last lines: the first note, and a message or else the hints, which alternate a key and its
 * meaning and end with NULL. Returns the first line that it used.
 */
int draw_footer(struct tui *tui, const char *const *hints);
