#include "tui/screen.h"

#include "tui/dialog.h"
#include "tui/live_source.h"

enum { SCROLL_STEP = 8, SCROLL_LIMIT = 8192, LABEL_WIDTH = 13 };

static bool move_in_list(struct list *list, int key)
{
	size_t page = (size_t)list->height;

	switch (key) {
	case KEY_UP:
		list->cursor -= list->cursor > 0;
		return true;
	case KEY_DOWN:
		list->cursor++;
		return true;
	case KEY_PPAGE:
		list->cursor -= MIN(page, list->cursor);
		list->top -= MIN(page, list->top);
		return true;
	case KEY_NPAGE:
	case ' ':
		list->cursor += page;
		list->top += page;
		return true;
	case KEY_HOME:
		list->cursor = 0;
		return true;
	case KEY_END:
		list->cursor = list->count;
		return true;
	case KEY_LEFT:
		list->scroll = MAX(list->scroll - SCROLL_STEP, 0);
		return true;
	case KEY_RIGHT:
		list->scroll = MIN(list->scroll + SCROLL_STEP, SCROLL_LIMIT);
		return true;
	default:
		return false;
	}
}

static bool binding_applies(const struct screen *screen, const struct key_binding *binding)
{
	return !binding->applies || binding->applies(screen->context);
}

static const struct key_binding *find_binding(const struct screen *screen, int key)
{
	for (const struct key_binding *binding = screen->bindings; binding && binding->label;
	     binding++) {
		bool is_bound = key < KEY_DELETE && strchr(binding->keys, key);

		for (size_t i = 0; i < ARRAY_SIZE(binding->special); i++)
			is_bound |= binding->special[i] == key;
		if (key && is_bound && binding_applies(screen, binding))
			return binding;
	}
	return NULL;
}

static void add_help(struct out *text, const char *label, const char *help)
{
	out_printf(text, "%-*s %s\n", LABEL_WIDTH, label, help);
}

static struct tacho_error *show_help(const struct screen *screen)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	for (const struct key_binding *binding = screen->bindings; binding && binding->label;
	     binding++)
		if (binding_applies(screen, binding))
			add_help(&text, binding->label, binding->help);
	if (screen->list)
		add_help(&text, "arrows", "move and scroll; also PgUp, PgDn, Space, Home and End");
	add_help(&text, "w", "read the warnings");
	add_help(&text, "? h F1", "show this help");
	add_help(&text, "q", screen->parent ? "go back; Ctrl-C quits" : "quit");
	TRY(out_flush(&text));
	return dialog_text(screen->tui, "Help", out_string(&text));
}

static struct tacho_error *show_notes(struct tui *tui)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	if (!tui_write_notes(tui, SIZE_MAX, &text))
		out_text(&text, "There are no warnings.");
	TRY(out_flush(&text));
	return dialog_text(tui, "Warnings", out_string(&text));
}

static struct tacho_error *handle_key(struct screen *screen, int key)
{
	const struct key_binding *binding = find_binding(screen, key);

	*screen->tui->message = '\0';
	if (binding)
		return binding->act(screen->context, key);
	if (screen->list && move_in_list(screen->list, key))
		return NULL;
	if (screen->other_key)
		screen->other_key(screen->context, key);
	else if (key == 'q' || key == 'Q' || (key == KEY_ESCAPE && screen->parent))
		screen->closing_key = key;
	else if (key == '?' || key == 'h' || key == KEY_F(1))
		return show_help(screen);
	else if (key == 'w')
		return show_notes(screen->tui);
	else
		tui_say(screen->tui, "? lists the keys, and q %s",
			screen->parent ? "goes back" : "quits");
	return NULL;
}

/* A screen leans on what those behind it hold, so the one at the back goes first. */
static struct tacho_error *update_screens(struct screen *front)
{
	TRY(front->tui->live->update(front->tui->live->context));
	for (struct screen *done = NULL, *next; done != front; done = next) {
		for (next = front; next->parent != done;)
			next = next->parent;
		if (next->update)
			TRY(next->update(next->context));
	}
	return NULL;
}

static struct tacho_error *draw_screen(const struct screen *screen)
{
	const struct screen *backdrop = screen;

	while (backdrop->other_key)
		backdrop = backdrop->parent;
	werase(stdscr);
	TRY(backdrop->draw(backdrop->context));
	if (backdrop != screen)
		TRY(screen->draw(screen->context));
	wrefresh(stdscr);
	return NULL;
}

static struct tacho_error *take_keys(struct screen *screen)
{
	if (screen->start)
		TRY(screen->start(screen->context));
	while (!screen->closing_key && !screen->tui->leaving) {
		int key;

		TRY(draw_screen(screen));
		TRY(terminal_next_key(screen->tui, &key));
		if (key == KEY_UPDATE)
			TRY(update_screens(screen));
		else if (key != KEY_NONE)
			TRY(handle_key(screen, key));
	}
	return NULL;
}

struct tacho_error *screen_run(struct screen *screen)
{
	struct tui *tui = screen->tui;

	TRY(terminal_take(tui));
	screen->parent = tui->front;
	screen->closing_key = 0;
	tui->front = screen;
	struct tacho_error *error = take_keys(screen);
	tui->front = screen->parent;
	return error;
}

void draw_title(const struct tui *tui, const char *text, const char *corner)
{
	struct pen pen = pen_at(tui, 0);
	int corner_cells = text_cells(tui, corner);

	if (text_cells(tui, text) + corner_cells >= COLS)
		corner_cells = 0;
	pen_field(&pen, STYLE_TITLE, text, corner_cells - COLS);
	pen_text(&pen, STYLE_TITLE, corner);
}

static bool draw_first_note(struct tui *tui, int y)
{
	AUTO_OUT struct out first = OUT_MEMORY, lead = OUT_MEMORY;
	size_t count = tui_write_notes(tui, 1, &first);
	struct pen pen = pen_at(tui, y);

	if (!count)
		return false;
	out_printf(&lead, "%zu warning%s (w): ", count, count > 1 ? "s" : "");
	first.length = strcspn(out_string(&first), "\n");
	pen_text(&pen, STYLE_WARNING, out_string(&lead));
	pen_field(&pen, STYLE_PLAIN, out_string(&first), MIN(pen.x - COLS, 0));
	return true;
}

int draw_footer(struct tui *tui, const char *const *hints)
{
	struct pen pen = pen_at(tui, LINES - 1);

	if (*tui->message)
		pen_field(&pen, STYLE_WARNING, tui->message, -COLS);
	for (; *hints && pen.x + (int)(strlen(hints[0]) + strlen(hints[1])) < COLS; hints += 2) {
		pen_text(&pen, STYLE_ACCENT, hints[0]);
		pen.x++;
		pen_text(&pen, STYLE_PLAIN, hints[1]);
		pen.x += 2;
	}
	return LINES - 1 - draw_first_note(tui, LINES - 2);
}
