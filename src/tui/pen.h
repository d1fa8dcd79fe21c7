/* Drawing text on one line of the screen: escaped, clipped, and in what the terminal can show. */
#pragma once

#include "tui/terminal.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_TITLE,
	STYLE_CURSOR,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_ACCENT,
	STYLE_WARNING,
	STYLE_MATCH,
	STYLE_FLAME,
	STYLE_OTHER_FLAME,
	STYLE_KERNEL_FLAME,
};

struct pen {
	const struct tui *tui;
	int y, x;
	int left, right; /* what lies outside these is not drawn */
	bool on_cursor;  /* overrides every style */
};

void pen_mix_colours(void);

/* For a whole line of the screen. */
struct pen pen_at(const struct tui *tui, int y);

/* The first if the terminal takes UTF-8. */
static inline const char *glyph(const struct tui *tui, const char *fine, const char *ascii)
{
	return tui->utf8 ? fine : ascii;
}

/* In cells of the screen. */
int text_cells(const struct tui *tui, const char *text);

void pen_text(struct pen *pen, enum style style, const char *text);
/* Takes exactly that many cells: a positive width pads on the left, and a cut is marked. */
void pen_field(struct pen *pen, enum style style, const char *text, int width);
void pen_repeat(struct pen *pen, enum style style, const char *text, int count);
/* With spaces, up to the right edge. */
void pen_fill(struct pen *pen, enum style style);

/* Hot, warm or plain, at perf's thresholds. */
enum style style_of_share(double percent);

/* Appends the text's lines, broken between words so that each fits the width. */
MUST_CHECK struct tacho_error *wrap_text(const struct tui *tui, const char *text, int width,
					 struct arena *arena, string_vec *lines);

/* Draws text of several lines from line *y on, wrapped or else cut, and moves *y past it. */
MUST_CHECK struct tacho_error *draw_paragraph(const struct tui *tui, enum style style,
					      const char *text, bool wraps, int *y);
