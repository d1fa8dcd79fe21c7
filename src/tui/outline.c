#include "tui/outline.h"

#include "tui/screen.h"

#include <limits.h>

struct outliner {
	struct screen screen;
	const struct outline *pages, *page;
	size_t page_count;
	VEC(size_t) shown; /* the lines that no closed one holds */
	struct list list;
	char search[SEARCH_LIMIT];
};

static bool holds_lines(const struct outline *page, size_t line)
{
	return line + 1 < page->count && page->lines[line + 1].depth > page->lines[line].depth;
}

static size_t line_on_cursor(const struct outliner *outliner)
{
	return outliner->shown.count ? outliner->shown.items[outliner->list.cursor] : 0;
}

/* Leaves the cursor on the wanted line, or on the closed one that holds it. */
static struct tacho_error *refold(struct outliner *outliner, size_t wanted)
{
	const struct outline *page = outliner->page;
	unsigned closed_depth = UINT_MAX;
	size_t cursor = 0;

	outliner->shown.count = 0;
	for (size_t i = 0; i < page->count; i++) {
		if (page->lines[i].depth > closed_depth)
			continue;
		closed_depth = page->lines[i].open ? UINT_MAX : page->lines[i].depth;
		cursor = i <= wanted ? outliner->shown.count : cursor;
		TRY(VEC_PUSH(&outliner->shown, i));
	}
	outliner->list.count = outliner->shown.count;
	list_centre_on(&outliner->list, cursor);
	return NULL;
}

static struct tacho_error *draw_header(const struct outliner *outliner, int *y)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec lines = {0};

	if (outliner->page->header)
		TRY(wrap_text(outliner->screen.tui, outliner->page->header, INT_MAX, &arena,
			      &lines));
	VEC_FOREACH(line, &lines) {
		struct pen pen = pen_at(outliner->screen.tui, (*y)++);

		pen.x = (int)strlen("+ ") - outliner->list.scroll;
		pen_text(&pen, STYLE_BOLD, *line);
	}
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
	TRY(draw_header(outliner, &y));
	list_place(&outliner->list, y, draw_footer(tui, hints) - y);
	for (size_t i = outliner->list.top; i < list_end(&outliner->list); i++) {
		size_t index = outliner->shown.items[i];
		const struct outline_line *line = &page->lines[index];
		struct pen pen = list_pen(tui, &outliner->list, i);
		bool found = *outliner->search && search_matches(line->text, outliner->search);

		pen_text(&pen, STYLE_ACCENT,
			 !holds_lines(page, index) ? "  "
			 : line->open              ? "- "
						   : "+ ");
		pen_text(&pen,
			 found           ? STYLE_MATCH
			 : line->heading ? STYLE_BOLD
					 : STYLE_PLAIN,
			 line->text);
		pen_fill(&pen, STYLE_PLAIN);
	}
	return NULL;
}

static struct tacho_error *fold(void *context, int key)
{
	struct outliner *outliner = context;
	const struct outline *page = outliner->page;
	size_t line = line_on_cursor(outliner);

	if (key == 'E' || key == 'C')
		for (size_t i = 0; i < page->count; i++)
			page->lines[i].open = key == 'E';
	else if (page->count)
		page->lines[line].open ^= true;
	return refold(outliner, line);
}

static bool line_matches(void *context, size_t line)
{
	const struct outliner *outliner = context;

	return search_matches(outliner->page->lines[line].text, outliner->search);
}

/* Looks in closed lines too, and opens the way to what it finds. */
static struct tacho_error *search(void *context, int key)
{
	struct outliner *outliner = context;
	struct outline_line *lines = outliner->page->lines;
	struct list every_line = {.count = outliner->page->count,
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

	outliner->page = &outliner->pages[next % outliner->page_count];
	outliner->list = (struct list){0};
	return refold(outliner, 0);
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
					       .update = NULL,
					       .bindings = bindings,
					       .list = &outliner.list},
				    .pages = pages,
				    .page = pages,
				    .page_count = page_count};
	struct tacho_error *error = refold(&outliner, 0);

	if (!error)
		error = screen_run(&outliner.screen);
	VEC_FREE(&outliner.shown);
	return error;
}
