/* The browser's keys. They are perf's where perf has one. */
#include "tui/browser_state.h"

#include "base/escape.h"
#include "base/text.h"
#include "tui/browser_zoom.h"
#include "tui/dialog.h"
#include "tui/flame.h"

static struct tacho_error *annotate(void *context, UNUSED int key)
{
	struct browser *browser = context;
	const struct unfolded_line *line = browser_line(browser);
	int closing_key;

	if (!line || line->kind == LINE_CALL || sheet_groups_by(&browser->sheet, "symbol") ||
	    sheet_groups_by(&browser->sheet, "symoff") ||
	    sheet_groups_by(&browser->sheet, "srcline"))
		return browser_annotate(browser, &closing_key);
	tui_say(browser->screen.tui,
		"This row is not one function: add 'symbol' to --sort to annotate");
	return NULL;
}

static struct tacho_error *fold(void *context, int key)
{
	struct browser *browser = context;
	struct unfolding *unfolding = &browser->unfolding;
	const struct unfolded_line *line = browser_line(browser);

	if (!browser->sheet.options.profile->stream->needs.stacks) {
		tui_say(browser->screen.tui, "These samples have no stacks: sample with -g");
	} else if (key == 'E' || key == 'C') {
		map_free(&unfolding->folds);
		unfolding->deep = key == 'E';
		while (line && line->kind != LINE_ROW) {
			browser->list.cursor--;
			line--;
		}
	} else if (line && line->mark != ' ') {
		TRY(map_put(&unfolding->folds, line->id,
			    line->mark == '-' ? FOLD_CLOSED
			    : key == 'e'      ? FOLD_DEEP
					      : FOLD_OPEN));
	}
	return browser_refold(browser);
}

static struct tacho_error *enter(void *context, int key)
{
	const struct unfolded_line *line = browser_line(context);

	return line && (line->kind == LINE_CALLERS || line->kind == LINE_CALLEES)
		       ? fold(context, key)
		       : annotate(context, key);
}

static struct tacho_error *show_flame_graph(void *context, UNUSED int key)
{
	struct browser *browser = context;

	return flame_run(browser->screen.tui, &browser->sheet, &browser->annotation);
}

static struct tacho_error *rebuild_from_top(struct browser *browser)
{
	TRY(browser_rebuild(browser));
	browser->list.cursor = 0;
	return NULL;
}

static struct tacho_error *change_event(void *context, int key)
{
	struct browser *browser = context;
	struct sheet *sheet = &browser->sheet;
	size_t count = sheet->views.views.count;

	if (count == 1)
		tui_say(browser->screen.tui, "There is only one event");
	sheet->view = (sheet->view + (key == '\t' ? 1 : count - 1)) % count;
	sheet->order = OWN_ORDER;
	return rebuild_from_top(browser);
}

static struct tacho_error *merge_or_split(void *context, UNUSED int key)
{
	struct browser *browser = context;
	struct sheet *sheet = &browser->sheet;

	TRY(sheet_set_merge(sheet,
			    sheet->options.merge == MERGE_NEVER ? browser->merge : MERGE_NEVER));
	return rebuild_from_top(browser);
}

static struct tacho_error *weigh(void *context, int key)
{
	struct browser *browser = context;
	struct sheet *sheet = &browser->sheet;
	bool shown = sheet_shows_efficiency(sheet);

	sheet->options.shows_efficiency = key == 'T' || !shown;
	sheet->options.by_time = key == 'T' && !(shown && sheet->options.by_time);
	sheet->view = (size_t)(sheet->efficiency.instructions - sheet->views.views.items);
	sheet->order = OWN_ORDER;
	return rebuild_from_top(browser);
}

static struct tacho_error *choose_order(struct browser *browser, int *order)
{
	AUTO_OUT struct out items = OUT_MEMORY;
	const struct sheet *sheet = &browser->sheet;

	VEC_FOREACH(column, &sheet->rows.looks) {
		out_terminal_text(&items, column->header + strspn(column->header, " "), 0);
		if (column->group) {
			out_text(&items, " on ");
			out_terminal_text(&items, column->group, 0);
		}
		out_char(&items, '\n');
	}
	TRY(out_flush(&items));
	return dialog_menu(browser->screen.tui, "Sort by", out_string(&items), order);
}

static struct tacho_error *sort(void *context, int key)
{
	struct browser *browser = context;
	int order = MAX(browser->sheet.order, 0);

	if (key == 'o')
		TRY(choose_order(browser, &order));
	int count = (int)browser->sheet.rows.looks.count;
	if (key == '<' || key == '>')
		order = (order + (key == '>' ? 1 : count - 1)) % count;
	else if (key != 'o')
		order = key - '0';
	if (order < 0 || order >= count)
		return NULL;
	browser->sheet.order = order;
	return rebuild_from_top(browser);
}

static struct tacho_error *set_limit(void *context, UNUSED int key)
{
	struct browser *browser = context;
	char answer[32] = "";
	bool answered;
	double limit;

	TRY(dialog_ask(browser->screen.tui, "Hide rows below this percentage: ", answer,
		       sizeof(answer), &answered));
	answer[strcspn(answer, "%")] = '\0';
	if (answered && parse_double(text_trim(answer), &limit) && limit >= 0 && limit <= 100)
		browser->sheet.options.percent_limit = limit;
	else if (answered)
		tui_say(browser->screen.tui, "'%s' is not a number from 0 to 100", answer);
	return browser_rebuild(browser);
}

static struct tacho_error *toggle(void *context, int key)
{
	struct browser *browser = context;

	browser->hides_headers ^= key == 'H';
	browser->shows_objects ^= key == 'V';
	browser->sheet.options.relative ^= key == 'F';
	return browser_rebuild(browser);
}

static struct short_names *names_of(const struct browser *browser)
{
	return browser->sheet.options.profile->stream->frames.short_names;
}

static bool has_short_names(const void *context)
{
	return names_of(context);
}

static struct tacho_error *toggle_whole_names(void *context, UNUSED int key)
{
	names_of(context)->shows_whole ^= true;
	return browser_rebuild(context);
}

static struct tacho_error *steer(void *context, int key)
{
	struct browser *browser = context;
	struct live_source *live = browser->options->live;

	live->zeroes ^= key == 'z';
	live->frozen ^= key == 'f';
	live->hides_kernel ^= key == 'K';
	live->hides_user ^= key == 'U';
	live->describe(live->context);
	return browser_rebuild(browser);
}

static struct tacho_error *show_information(void *context, UNUSED int key)
{
	const struct browser *browser = context;

	return dialog_text(browser->screen.tui, "Recording", browser->options->information);
}

static bool has_levels(const void *context)
{
	return ((const struct browser *)context)->options->preamble;
}

static struct tacho_error *show_levels(void *context, UNUSED int key)
{
	const struct browser *browser = context;

	return dialog_text(browser->screen.tui, "Memory hierarchy", browser->options->preamble);
}

static struct tacho_error *save(void *context, UNUSED int key)
{
	const struct browser *browser = context;
	AUTO_OUT struct out text = OUT_MEMORY;

	TRY(unfolding_print(&browser->unfolding, &browser->sheet, &text));
	return dialog_save(browser->screen.tui, "perf.hist", &text);
}

static struct tacho_error *show_menu(void *context, UNUSED int key)
{
	struct browser *browser = context;
	const struct key_binding *offered[64];
	AUTO_OUT struct out items = OUT_MEMORY;
	int choice = 0, count = 0;

	for (const struct key_binding *binding = browser_bindings; binding->label; binding++)
		if (binding->act != show_menu && (!binding->applies || binding->applies(browser))) {
			offered[count++] = binding;
			out_printf(&items, "%s\n", binding->help);
		}
	TRY(out_flush(&items));
	TRY(dialog_menu(browser->screen.tui, "Menu", out_string(&items), &choice));
	return choice < 0 || choice >= count
		       ? NULL
		       : offered[choice]->act(browser, offered[choice]->keys[0]);
}

static bool is_hybrid(const void *context)
{
	return ((const struct browser *)context)->is_hybrid;
}

static bool has_efficiency(const void *context)
{
	return ((const struct browser *)context)->sheet.has_efficiency;
}

static bool is_live(const void *context)
{
	return ((const struct browser *)context)->options->live;
}

static bool has_information(const void *context)
{
	return ((const struct browser *)context)->options->information;
}

const struct key_binding browser_bindings[] = {
	{"Enter a", "\na", "annotate the function", enter},
	{"+ e", "+e-", "open or close callers and callees; e opens all levels", fold},
	{"E C", "EC", "open or close them for every row", fold},
	{"g", "g", "draw the flame graph", show_flame_graph},
	{"Tab", "\t", "show the next event; with Shift, the previous", change_event,
	 .special = {KEY_BTAB}},
	{"M", "M", "merge or split the core types", merge_or_split, is_hybrid},
	{"T", "T", "order by time or by instructions", weigh, has_efficiency},
	{"I", "I", "show or hide time and IPC on each core type", weigh, has_efficiency},
	{"/", "/", "search: show only the rows that hold a text", browser_search},
	{"t", "t", "zoom to the thread, or out of it", browser_zoom_to_thread},
	{"d", "d", "zoom to the shared object, or out of it", browser_zoom_to_object},
	{"k", "k", "zoom to the kernel, or out of it", browser_zoom_to_kernel},
	{"Esc", "\033", "undo the search or the last zoom", browser_zoom_out},
	{"o < > 0-9", "o<>0123456789", "sort by a column: from a menu, a neighbour, by number",
	 sort},
	{"f", "f", "freeze the picture, or go on", steer, is_live},
	{"z", "z", "forget old samples at each update, or let them decay", steer, is_live},
	{"K U", "KU", "hide or show kernel or user functions", steer, is_live},
	{"F", "F", "take percentages of the zoom or of everything", toggle},
	{"L", "L", "hide rows below a percentage", set_limit},
	{"V", "V", "show or hide the objects of callers and callees", toggle},
	{"W", "W", "show whole names and paths, or short ones", toggle_whole_names,
	 has_short_names},
	{"H", "H", "show or hide the headers", toggle},
	{"i", "i", "describe the recording", show_information, has_information},
	{"l", "l", "show every level of the memory hierarchy", show_levels, has_levels},
	{"P", "P", "write the table to perf.hist.N", save},
	{"m", "m", "choose any of these from a menu", show_menu},
	{0},
};
