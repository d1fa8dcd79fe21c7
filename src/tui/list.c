#include "tui/dialog.h"
#include "tui/screen.h"

void list_place(struct list *list, int y, int height)
{
	size_t room = (size_t)MAX(height, 1), last_top = list->count - MIN(room, list->count);

	list->y = y;
	list->height = (int)room;
	list->cursor = MIN(list->cursor, list->no_cursor ? last_top : MAX(list->count, 1) - 1);
	if (list->no_cursor || list->cursor < list->top)
		list->top = list->cursor;
	else if (list->cursor >= list->top + room)
		list->top = list->cursor - room + 1;
	list->top = MIN(list->top, last_top);
}

void list_centre_on(struct list *list, size_t item)
{
	size_t half = (size_t)(list->height ? list->height : LINES) / 2;

	list->cursor = item;
	if (!list->height || item < list->top || item >= list_end(list))
		list->top = item - MIN(item, half);
}

size_t list_end(const struct list *list)
{
	return MIN(list->top + (size_t)list->height, list->count);
}

struct pen list_pen(const struct tui *tui, const struct list *list, size_t item)
{
	struct pen pen = pen_at(tui, list->y + (int)(item - list->top));

	pen.x = -list->scroll;
	pen.on_cursor = item == list->cursor && !list->no_cursor;
	return pen;
}

bool list_find(struct list *list, int step, bool (*matches)(void *context, size_t item),
	       void *context)
{
	for (size_t tried = 0; tried < list->count; tried++) {
		size_t distance = tried + (step != 0);
		size_t item = (list->cursor + (step < 0 ? list->count - distance : distance)) %
			      list->count;

		if (matches(context, item)) {
			list_centre_on(list, item);
			return true;
		}
	}
	return false;
}

struct tacho_error *list_search(struct tui *tui, struct list *list, int key, char *wanted,
				bool (*matches)(void *context, size_t item), void *context)
{
	bool answered = true;

	if (key == '/' || !*wanted)
		TRY(dialog_ask(tui, "Search: ", wanted, SEARCH_LIMIT, &answered));
	int step = key == '/' ? 0 : key == 'N' ? -1 : 1;
	if (answered && *wanted && !list_find(list, step, matches, context))
		tui_say(tui, "Not found: %s", wanted);
	return NULL;
}
