#include "tui/pen.h"

#include "base/text.h"

#include <limits.h>
#include <wchar.h>

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

enum { OWN_COLOUR = -1, ESCAPE_CELLS = sizeof("\\xNN") - 1 };

static const struct {
	short ink, paper;
	attr_t with_colour, without;
} styles[] = {
	[STYLE_PLAIN] = {OWN_COLOUR, OWN_COLOUR},
	[STYLE_BOLD] = {OWN_COLOUR, OWN_COLOUR, A_BOLD, A_BOLD},
	[STYLE_FAINT] = {OWN_COLOUR, OWN_COLOUR, A_DIM, A_NORMAL},
	[STYLE_TITLE] = {COLOR_WHITE, COLOR_BLUE, A_BOLD, A_BOLD},
	[STYLE_CURSOR] = {OWN_COLOUR, OWN_COLOUR, A_REVERSE, A_REVERSE},
	[STYLE_HOT] = {COLOR_RED, OWN_COLOUR, A_BOLD, A_BOLD},
	[STYLE_WARM] = {COLOR_GREEN, OWN_COLOUR},
	[STYLE_ACCENT] = {COLOR_CYAN, OWN_COLOUR},
	[STYLE_WARNING] = {COLOR_YELLOW, OWN_COLOUR, A_BOLD, A_BOLD},
	[STYLE_MATCH] = {COLOR_WHITE, COLOR_MAGENTA, A_BOLD, A_BOLD | A_UNDERLINE},
	[STYLE_FLAME] = {COLOR_BLACK, COLOR_YELLOW},
	[STYLE_OTHER_FLAME] = {COLOR_WHITE, COLOR_RED},
	[STYLE_KERNEL_FLAME] = {COLOR_BLACK, COLOR_CYAN},
};

void pen_mix_colours(void)
{
	start_color();
	use_default_colors();
	for (size_t i = 1; i < ARRAY_SIZE(styles); i++)
		init_pair((short)i, styles[i].ink, styles[i].paper);
}

struct pen pen_at(const struct tui *tui, int y)
{
	return (struct pen){.tui = tui, .y = y, .right = COLS};
}

enum style style_of_share(double percent)
{
	return percent >= HOT_PERCENT    ? STYLE_HOT
	       : percent >= WARM_PERCENT ? STYLE_WARM
					 : STYLE_PLAIN;
}

struct character {
	wchar_t code; /* 0: its first byte is shown as \xNN */
	size_t length;
	int cells;
};

/* Those without width are escaped too: they could hide or reorder the text around them. */
static struct character read_character(const struct tui *tui, const char *text)
{
	size_t length = tui->utf8 ? utf8_length(text) : 0;
	wchar_t code;

	if (*text >= ' ' && *text <= '~')
		return (struct character){.code = *text, .length = 1, .cells = 1};
	if (length > 1 && mbrtowc(&code, text, length, &(mbstate_t){0}) == length &&
	    wcwidth(code) > 0)
		return (struct character){.code = code, .length = length, .cells = wcwidth(code)};
	return (struct character){.code = 0, .length = 1, .cells = ESCAPE_CELLS};
}

/* Where the text ends, or would pass `room` cells. */
static const char *measure(const struct tui *tui, const char *text, int room, int *cells)
{
	for (*cells = 0; *text;) {
		struct character next = read_character(tui, text);

		if (next.cells > room - *cells)
			break;
		*cells += next.cells;
		text += next.length;
	}
	return text;
}

int text_cells(const struct tui *tui, const char *text)
{
	int cells;

	measure(tui, text, INT_MAX, &cells);
	return cells;
}

static void put(struct pen *pen, wchar_t code, int cells)
{
	if (pen->x >= pen->left && pen->x + cells <= pen->right &&
	    wmove(stdscr, pen->y, pen->x) == OK)
		waddnwstr(stdscr, &code, 1);
	pen->x += cells;
}

static void put_range(struct pen *pen, enum style style, const char *text, const char *end)
{
	if (pen->on_cursor)
		style = STYLE_CURSOR;
	if (pen->tui->colour)
		wattr_set(stdscr, styles[style].with_colour, (short)style, NULL);
	else
		wattr_set(stdscr, styles[style].without, 0, NULL);
	while (text < end && pen->x < pen->right) {
		struct character next = read_character(pen->tui, text);
		char escape[ESCAPE_CELLS + 1] = "";

		if (next.code)
			put(pen, next.code, next.cells);
		else
			snprintf(escape, sizeof(escape), "\\x%02x", (unsigned char)*text);
		for (const char *c = escape; *c; c++)
			put(pen, *c, 1);
		text += next.length;
	}
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
	put_range(pen, style, text, text + strlen(text));
}

void pen_repeat(struct pen *pen, enum style style, const char *text, int count)
{
	while (count-- > 0 && pen->x < pen->right)
		pen_text(pen, style, text);
}

void pen_fill(struct pen *pen, enum style style)
{
	pen_repeat(pen, style, " ", pen->right - pen->x);
}

void pen_field(struct pen *pen, enum style style, const char *text, int width)
{
	int room = abs(width), cells, end_x = pen->x + room;
	const char *end = measure(pen->tui, text, room, &cells);
	bool cut = *end && room > 1;

	if (cut)
		end = measure(pen->tui, text, room - 1, &cells);
	pen_repeat(pen, style, " ", width - cells - cut);
	put_range(pen, style, text, end);
	if (cut)
		pen_text(pen, style, glyph(pen->tui, "…", "~"));
	pen_repeat(pen, style, " ", end_x - pen->x);
}

struct tacho_error *wrap_text(const struct tui *tui, const char *text, int width,
			      struct arena *arena, string_vec *lines)
{
	while (*text) {
		int cells;
		const char *line_end = strchrnul(text, '\n');
		const char *end = measure(tui, text, MAX(width, ESCAPE_CELLS), &cells);

		if (end < line_end) {
			const char *space = memrchr(text + 1, ' ', (size_t)(end - text));

			end = space ? space : end;
		} else {
			end = line_end;
		}
		const char *line = arena_copy(arena, text, (size_t)(end - text));
		TRY_ALLOC(line);
		TRY(VEC_PUSH(lines, line));
		text = end + (*end == '\n' || *end == ' ');
	}
	return NULL;
}

struct tacho_error *draw_paragraph(const struct tui *tui, enum style style, const char *text,
				   bool wraps, int *y)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec lines = {0};

	TRY(wrap_text(tui, text, wraps ? COLS : INT_MAX, &arena, &lines));
	VEC_FOREACH(line, &lines) {
		struct pen pen = pen_at(tui, (*y)++);

		pen_field(&pen, style, *line, -COLS);
	}
	return NULL;
}
