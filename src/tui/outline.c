#include "tui/outline.h"

#include "tui/screen.h"
#include "tui/table_draw.h"

#include <limits.h>

struct outline_line {
	const struct table *table;
	size_t row, widths; /* HEADER_ROW for a child's header; where its widths start */
	unsigned depth;     /* it holds the deeper lines that follow it */
	bool open;
};

struct outliner {
	struct screen screen;
	const struct outline *pages, *page;
	size_t page_count;
	VEC(struct outline_line) lines;
	int_vec widths;
	struct out text;
	VEC(size_t) shown; /* the lines that no closed one holds */
	struct list list;
	char search[SEARCH_LIMIT];
};

static bool holds_lines(const struct outliner *outliner, size_t line)
{
	return line + 1 < outliner->lines.count &&
	       outliner->lines.items[line + 1].depth > outliner->lines.items[line].depth;
}

static size_t line_on_cursor(const struct outliner *outliner)
{
	return outliner->shown.count ? outliner->shown.items[outliner->list.cursor] : 0;
}

/* Leaves the cursor on the wanted line, or on the closed one that holds it. */
static struct tacho_error *refold(struct outliner *outliner, size_t wanted)
{
	unsigned closed_depth = UINT_MAX;
	size_t cursor = 0;

	outliner->shown.count = 0;
	for (size_t i = 0; i < outliner->lines.count; i++) {
		if (outliner->lines.items[i].depth > closed_depth)
			continue;
		closed_depth =
			outliner->lines.items[i].open ? UINT_MAX : outliner->lines.items[i].depth;
		cursor = i <= wanted ? outliner->shown.count : cursor;
		TRY(VEC_PUSH(&outliner->shown, i));
	}
	outliner->list.count = outliner->shown.count;
	list_centre_on(&outliner->list, cursor);
	return NULL;
}

static struct tacho_error *add_lines(struct outliner *outliner, const struct table *table,
				     unsigned depth)
{
	struct outline_line line = {.table = table,
				    .row = HEADER_ROW,
				    .widths = outliner->widths.count,
				    .depth = depth};
	AUTO_VEC int_vec widths = {0};

	TRY(table_measure(table, &widths));
	VEC_FOREACH(width, &widths)
		TRY(VEC_PUSH(&outliner->widths, *width));
	if (depth && table_has_headers(table))
		TRY(VEC_PUSH(&outliner->lines, line));
	for (line.row = 0; line.row < table->row_count; line.row++) {
		line.open = outliner->page->starts_open || !outliner->lines.count;
		TRY(VEC_PUSH(&outliner->lines, line));
		if (table_children(table, line.row))
			TRY(add_lines(outliner, table_children(table, line.row), depth + 1));
	}
	return NULL;
}

static struct tacho_error *open_page(struct outliner *outliner, const struct outline *page)
{
	outliner->page = page;
	outliner->list = (struct list){0};
	outliner->lines.count = outliner->widths.count = 0;
	TRY(add_lines(outliner, page->table, 0));
	return refold(outliner, 0);
}

static bool line_matches(void *context, size_t index)
{
	struct outliner *outliner = context;
	const struct outline_line *line = &outliner->lines.items[index];

	outliner->text.length = 0;
	tacho_error_free(table_print_row(&outliner->text, line->table,
					 outliner->widths.items + line->widths, line->row));
	return search_matches(out_string(&outliner->text), outliner->search);
}

static struct tacho_error *draw_line(const struct outliner *outliner,
				     const struct outline_line *line, const char *mark,
				     enum style style, struct pen pen)
{
	struct table_drawing drawing = {.table = line->table,
					.widths = outliner->widths.items + line->widths,
					.ordering_column = -1};

	pen_text(&pen, STYLE_ACCENT, mark);
	TRY(table_draw_row(&drawing, line->row, '\0', style, &pen));
	pen_fill(&pen, STYLE_PLAIN);
	return NULL;
}

static struct tacho_error *draw(void *context)
{
	static const char *const hints[] = {"?",      "help", "Enter", "open", "/",
					    "search", "q",    "quit",  NULL};
	struct outliner *outliner = context;
	struct tui *tui = outliner->screen.tui;
	const struct outline *page = outliner->page;
	char corner[64] = "";
	int y = 1;

	if (outliner->page_count > 1)
		snprintf(corner, sizeof(corner), "Tab %td/%zu", page - outliner->pages + 1,
			 outliner->page_count);
	draw_title(tui, page->title, corner);
	TRY(draw_paragraph(tui, STYLE_PLAIN, page->remark ? page->remark : "", true, &y));
	if (table_has_headers(page->table)) {
		struct pen pen = pen_at(tui, y++);

		pen.x = -outliner->list.scroll;
		TRY(draw_line(outliner,
			      &(struct outline_line){.table = page->table, .row = HEADER_ROW}, "  ",
			      STYLE_BOLD, pen));
	}
	list_place(&outliner->list, y, draw_footer(tui, hints) - y);
	for (size_t i = outliner->list.top; i < list_end(&outliner->list); i++) {
		size_t index = outliner->shown.items[i];
		const struct outline_line *line = &outliner->lines.items[index];
		bool holds = holds_lines(outliner, index),
		     found = *outliner->search && line_matches(outliner, index);

		TRY(draw_line(outliner, line,
			      !holds       ? "  "
			      : line->open ? "- "
					   : "+ ",
			      found                   ? STYLE_MATCH
			      : holds && !line->depth ? STYLE_BOLD
						      : STYLE_PLAIN,
			      list_pen(tui, &outliner->list, i)));
	}
	return out_flush(&outliner->text);
}

static struct tacho_error *fold(void *context, int key)
{
	struct outliner *outliner = context;
	size_t line = line_on_cursor(outliner);

	if (key == 'E' || key == 'C')
		for (size_t i = 0; i < outliner->lines.count; i++)
			outliner->lines.items[i].open = key == 'E';
	else if (outliner->lines.count)
		outliner->lines.items[line].open ^= true;
	return refold(outliner, line);
}

/* Looks in closed lines too, and opens the way to what it finds. */
static struct tacho_error *search(void *context, int key)
{
	struct outliner *outliner = context;
	struct outline_line *lines = outliner->lines.items;
	struct list every_line = {.count = outliner->lines.count,
				  .cursor = line_on_cursor(outliner)};

	TRY(list_search(outliner->screen.tui, &every_line, key, outliner->search, line_matches,
			outliner));
	for (size_t i = every_line.cursor, inner = i; i--;)
		if (lines[i].depth < lines[inner].depth)
			lines[inner = i].open = true;
	return refold(outliner, every_line.cursor);
}

static struct tacho_error *turn_page(void *context, int key)
{
	struct outliner *outliner = context;
	size_t next = (size_t)(outliner->page - outliner->pages) +
		      (key == '\t' ? 1 : outliner->page_count - 1);

	return open_page(outliner, &outliner->pages[next % outliner->page_count]);
}

static bool has_pages(const void *context)
{
	return ((const struct outliner *)context)->page_count > 1;
}

static const struct key_binding bindings[] = {
	{"Enter + e d", "\n+ed", "open or close the line", fold},
	{"E C", "EC", "open or close every line", fold},
	{"/ n N", "/nN", "search, and find the next or the previous match", search},
	{"Tab", "\t", "go to the next page; with Shift, the previous", turn_page, has_pages,
	 .special = {KEY_BTAB}},
	{0},
};

struct tacho_error *outline_run(struct tui *tui, const struct outline *pages, size_t page_count)
{
	struct outliner outliner = {.screen = {.tui = tui,
					       .context = &outliner,
					       .draw = draw,
					       .bindings = bindings,
					       .list = &outliner.list},
				    .pages = pages,
				    .page_count = page_count,
				    .text = OUT_MEMORY};
	struct tacho_error *error = open_page(&outliner, pages);

	if (!error)
		error = screen_run(&outliner.screen);
	VEC_FREE(&outliner.lines);
	VEC_FREE(&outliner.widths);
	VEC_FREE(&outliner.shown);
	out_free(&outliner.text);
	return error;
}
