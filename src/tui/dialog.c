#include "tui/dialog.h"

#include "base/file.h"
#include "tui/screen.h"

#include <errno.h>
#include <limits.h>

enum { BOX_MARGINS = 4, ERASE_LINE = 'U' & 0x1f, SAVE_LIMIT = 1000 };

struct box {
	struct screen screen;
	struct list list;
	const char *title, *text;
};

static void draw_edge(struct pen pen, const char *first, const char *label, const char *last)
{
	const char *stroke = glyph(pen.tui, "─", "-");

	pen_text(&pen, STYLE_ACCENT, glyph(pen.tui, first, "+"));
	pen_text(&pen, STYLE_ACCENT, stroke);
	pen_text(&pen, STYLE_BOLD, label);
	pen_repeat(&pen, STYLE_ACCENT, stroke, pen.right - pen.x - 1);
	pen_text(&pen, STYLE_ACCENT, glyph(pen.tui, last, "+"));
}

static void draw_box_line(struct pen pen, const char *text, bool on_cursor)
{
	pen_text(&pen, STYLE_ACCENT, glyph(pen.tui, "│ ", "| "));
	pen.on_cursor = on_cursor;
	pen_field(&pen, STYLE_PLAIN, text, pen.x + BOX_MARGINS / 2 - pen.right);
	pen.on_cursor = false;
	pen_text(&pen, STYLE_ACCENT, glyph(pen.tui, " │", " |"));
}

static struct tacho_error *draw_box(void *context)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec lines = {0};
	struct box *box = context;
	struct list *list = &box->list;
	struct pen pen = pen_at(box->screen.tui, 0);
	int room = MAX(COLS - BOX_MARGINS, 1), width = text_cells(pen.tui, box->title);

	TRY(wrap_text(pen.tui, box->text, list->no_cursor ? room : INT_MAX, &arena, &lines));
	VEC_FOREACH(line, &lines)
		width = MAX(width, text_cells(pen.tui, *line));
	width = MIN(width, room) + BOX_MARGINS;
	int height = MIN((int)lines.count, LINES - 2);

	list->count = lines.count;
	list_place(list, (LINES - height) / 2, height);
	pen.x = (COLS - width) / 2;
	pen.right = pen.x + width;
	pen.y = list->y - 1;
	draw_edge(pen, "┌", box->title, "┐");
	for (size_t i = list->top; pen.y++, i < list_end(list); i++)
		draw_box_line(pen, lines.items[i], !list->no_cursor && i == list->cursor);
	draw_edge(pen, "└", list_end(list) < list->count ? "Down for more" : "", "┘");
	return NULL;
}

static void close_box(void *context, int key)
{
	struct box *box = context;

	if (box->list.no_cursor || key == '\n' || key == 'q' || key == KEY_ESCAPE)
		box->screen.closing_key = key;
}

static struct tacho_error *run_box(struct tui *tui, struct box *box)
{
	box->screen = (struct screen){.tui = tui,
				      .context = box,
				      .draw = draw_box,
				      .list = &box->list,
				      .other_key = close_box};
	return screen_run(&box->screen);
}

struct tacho_error *dialog_text(struct tui *tui, const char *title, const char *text)
{
	return run_box(tui, &(struct box){.list.no_cursor = true, .title = title, .text = text});
}

struct tacho_error *dialog_error(struct tui *tui, struct tacho_error *error)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	if (!error || error_is_no_memory(error))
		return error;
	out_text(&text, tacho_error_message(error));
	if (tacho_error_hint(error))
		out_printf(&text, "\nhint: %s", tacho_error_hint(error));
	tacho_error_free(error);
	TRY(out_flush(&text));
	return dialog_text(tui, "Error", out_string(&text));
}

struct tacho_error *dialog_menu(struct tui *tui, const char *title, const char *items, int *choice)
{
	struct box box = {.list.cursor = (size_t)MAX(*choice, 0), .title = title, .text = items};

	TRY(run_box(tui, &box));
	*choice = box.screen.closing_key == '\n' && *items ? (int)box.list.cursor : -1;
	return NULL;
}

struct prompt {
	struct screen screen;
	const char *question;
	struct out typed;
	size_t limit;
};

static struct tacho_error *draw_prompt(void *context)
{
	struct prompt *prompt = context;
	struct pen pen = pen_at(prompt->screen.tui, LINES - 1);
	const char *typed = out_string(&prompt->typed);

	pen.x = MIN(0,
		    COLS - 1 - text_cells(pen.tui, prompt->question) - text_cells(pen.tui, typed));
	pen_text(&pen, STYLE_BOLD, prompt->question);
	pen_text(&pen, STYLE_PLAIN, typed);
	pen_text(&pen, STYLE_CURSOR, " ");
	pen_fill(&pen, STYLE_PLAIN);
	return out_flush(&prompt->typed);
}

static void edit_prompt(void *context, int key)
{
	struct prompt *prompt = context;
	struct out *typed = &prompt->typed;

	if (key == '\n' || key == KEY_ESCAPE) {
		prompt->screen.closing_key = key;
	} else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b') {
		while (typed->length && (typed->bytes[--typed->length] & 0xc0) == 0x80)
			continue;
	} else if (key == ERASE_LINE) {
		typed->length = 0;
	} else if (key >= ' ' && key <= UCHAR_MAX && typed->length < prompt->limit) {
		out_char(typed, (char)key);
	}
}

struct tacho_error *dialog_ask(struct tui *tui, const char *question, char *answer, size_t size,
			       bool *answered)
{
	struct prompt prompt = {.screen = {.tui = tui,
					   .context = &prompt,
					   .draw = draw_prompt,
					   .other_key = edit_prompt},
				.question = question,
				.typed = OUT_MEMORY,
				.limit = size - 1};
	struct tacho_error *error = screen_run(&prompt.screen);

	*answered = prompt.screen.closing_key == '\n';
	if (*answered)
		snprintf(answer, size, "%s", out_string(&prompt.typed));
	out_free(&prompt.typed);
	return error;
}

static struct tacho_error *save(struct tui *tui, const char *name, struct out *text)
{
	AUTO_CLOSE int fd = -1;
	char path[NAME_MAX];

	TRY(out_flush(text));
	for (int i = 0; fd < 0 && i < SAVE_LIMIT && (!i || errno == EEXIST); i++) {
		snprintf(path, sizeof(path), "%s.%d", name, i);
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	}
	int failure = fd < 0 ? errno : write_fully(fd, text->bytes, text->length);
	if (failure)
		return error_from_errno(failure, "cannot write %s", path);
	tui_say(tui, "Wrote %s", path);
	return NULL;
}

struct tacho_error *dialog_save(struct tui *tui, const char *name, struct out *text)
{
	return dialog_error(tui, save(tui, name, text));
}
