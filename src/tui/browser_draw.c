/* The browser's table on the screen. */
#include "tui/browser_state.h"
#include "tui/table_draw.h"

enum { NAME_ROOM = 28, LEAST_NAME_ROOM = 24, NARROWEST_KEY = 13, LEAST_ROWS = 6 };

static int room_for_last_column(const struct sheet *sheet, int key_limit)
{
	int room = COLS;

	for (size_t i = 0; i + 1 < sheet->widths.count; i++) {
		int width = sheet->widths.items[i];

		room -= sheet->rows.looks.items[i].gap +
			(width < 0 ? MIN(-width, key_limit) : width);
	}
	return room;
}

/*
 * The widest that a key's column may be if the last one is to have room. At 0 the other keys give
 * way to a function's name, until the table is scrolled.
 */
static int key_width_limit(const struct browser *browser)
{
	const struct sheet *sheet = &browser->sheet;
	const struct column *last = &sheet->rows.columns.items[sheet->widths.count - 1];
	int limit = COLS;

	if (browser->list.scroll)
		return INT16_MAX;
	while (limit > NARROWEST_KEY && room_for_last_column(sheet, limit) < NAME_ROOM)
		limit--;
	bool is_name = last->key == sort_key_named("symbol");
	return is_name && sheet_shows_efficiency(sheet) &&
			       room_for_last_column(sheet, limit) < LEAST_NAME_ROOM
		       ? 0
		       : limit;
}

static struct tacho_error *draw_headers(const struct browser *browser,
					const struct table_drawing *drawing, struct out *text,
					int *y)
{
	struct pen pen = pen_at(browser->screen.tui, *y);

	text->length = 0;
	table_print_groups(text, drawing->table, browser->sheet.widths.items);
	if (text->length) {
		text->length--;
		pen.x = -browser->list.scroll;
		pen_text(&pen, STYLE_ACCENT, out_string(text));
		pen.y++;
	}
	pen.x = -browser->list.scroll;
	*y = pen.y + 1;
	return table_draw_row(drawing, HEADER_ROW, '\0', STYLE_BOLD, &pen);
}

static void write_narrowing(const struct sheet *sheet, struct out *text)
{
	for (const struct zoom *zoom = sheet->zooms; zoom < sheet->zooms + sheet->zoom_count;
	     zoom++) {
		AUTO_OUT struct out value = OUT_MEMORY;

		sort_key_text(zoom->key, sheet->options.profile, zoom->value, &value);
		out_printf(text, "%s %s, ", zoom->key->of_frame ? "object" : "thread",
			   out_string(&value) + strspn(out_string(&value), " "));
	}
	if (*sheet->search)
		out_printf(text, "search '%s', ", sheet->search);
	if (text->length)
		out_printf(text, "shares of %s; Esc zooms out",
			   sheet->options.relative && sheet->zoom_count ? "the zoom"
									: "everything");
}

static struct tacho_error *draw_heading(const struct browser *browser, struct out *text, int *y)
{
	const struct browser_options *options = browser->options;
	const struct sheet *sheet = &browser->sheet;
	const struct tui *tui = browser->screen.tui;
	char corner[64] = "";

	if (sheet->views.views.count > 1)
		snprintf(corner, sizeof(corner), "Tab %zu/%zu", sheet->view + 1,
			 sheet->views.views.count);
	sheet_title(sheet, text);
	draw_title(tui, out_string(text), corner);
	if (options->live)
		TRY(draw_paragraph(tui, STYLE_PLAIN, options->live->status, true, y));
	if (options->preamble && !browser->hides_headers) {
		int room = MAX(LINES - 2 * LEAST_ROWS, *y);

		TRY(draw_paragraph(tui, STYLE_PLAIN, options->preamble, false, y));
		if (*y > room) {
			*y = room;
			wmove(stdscr, *y, 0);
			wclrtobot(stdscr);
			TRY(draw_paragraph(tui, STYLE_WARNING,
					   "There are more levels: l shows them all", true, y));
		}
	}
	text->length = 0;
	sheet_explain(sheet, text);
	TRY(draw_paragraph(tui, STYLE_PLAIN, out_string(text), true, y));
	text->length = 0;
	write_narrowing(sheet, text);
	return draw_paragraph(tui, STYLE_WARNING, out_string(text), true, y);
}

static int draw_hints(const struct browser *browser)
{
	const struct sheet *sheet = &browser->sheet;
	const char *hints[20] = {"?", "help", "Enter", "annotate"}, **next = hints + 4;
	const struct {
		bool applies;
		const char *key, *meaning;
	} others[] = {
		{sheet->options.profile->stream->needs.stacks, "+", "calls"},
		{sheet->has_efficiency, "T",
		 sheet_shows_efficiency(sheet) && sheet->options.by_time ? "by instructions"
									 : "by time"},
		{browser->is_hybrid, "M", sheet->options.merge == MERGE_NEVER ? "merge" : "split"},
		{true, "g", "flame"},
		{true, "/", "search"},
		{true, "q", "quit"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].applies) {
			*next++ = others[i].key;
			*next++ = others[i].meaning;
		}
	return draw_footer(browser->screen.tui, hints);
}

struct tacho_error *browser_draw(void *context)
{
	struct browser *browser = context;
	const struct tui *tui = browser->screen.tui;
	AUTO_OUT struct out text = OUT_MEMORY;
	struct list *list = &browser->list;
	int y = 1, key_limit = key_width_limit(browser);

	const struct sheet *sheet = &browser->sheet;
	AUTO_VEC int_vec widths = {0};

	VEC_FOREACH(width, &sheet->widths)
		TRY(VEC_PUSH(&widths, *width < 0 && widths.count + 1 < sheet->widths.count
					      ? MAX(*width, -key_limit)
					      : *width));
	struct table_drawing drawing = {.table = &sheet->rows.table,
					.widths = widths.items,
					.cuts = true,
					.ordering_column = sheet->order};

	TRY(draw_heading(browser, &text, &y));
	if (!browser->hides_headers)
		TRY(draw_headers(browser, &drawing, &text, &y));
	list_place(list, y, draw_hints(browser) - y);
	if (!list->count)
		TRY(draw_paragraph(tui, STYLE_PLAIN,
				   sheet_has_samples(&browser->sheet, browser->sheet.view)
					   ? "  No rows match."
				   : browser->options->live ? "  Waiting for samples."
							    : "  This event has no samples.",
				   false, &y));
	for (size_t i = list->top; i < list_end(list); i++) {
		const struct unfolded_line *line = &browser->unfolding.lines.items[i];
		struct pen pen = list_pen(tui, list, i);

		if (line->kind == LINE_ROW) {
			TRY(table_draw_row(&drawing,
					   (size_t)(line->row - sheet->histogram->rows.items),
					   line->mark, STYLE_PLAIN, &pen));
		} else {
			text.length = 0;
			unfolded_line_text(&browser->sheet, line, browser->shows_objects, &text);
			pen_text(&pen, line->kind == LINE_CALL ? STYLE_PLAIN : STYLE_ACCENT,
				 out_string(&text));
		}
		pen_fill(&pen, STYLE_PLAIN);
	}
	return out_flush(&text);
}
