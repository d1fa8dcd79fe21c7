#include "tui/browser_state.h"

#include "base/text.h"
#include "tui/code_screen.h"

static void browser_free(struct browser *browser)
{
	browser->screen.tui->live = NULL;
	unfolding_free(&browser->unfolding);
	sheet_close(&browser->sheet);
}

struct tacho_error *browser_refold(struct browser *browser)
{
	const struct unfolded_line *line = browser_line(browser);
	uint64_t id = line ? line->id : 0;
	struct list *list = &browser->list;

	TRY(unfolding_build(&browser->unfolding, &browser->sheet));
	list->count = browser->unfolding.lines.count;
	for (size_t i = 0; i < list->count; i++)
		if (browser->unfolding.lines.items[i].id == id) {
			list->cursor = i;
			return NULL;
		}
	list->cursor = 0;
	return NULL;
}

struct tacho_error *browser_rebuild(struct browser *browser)
{
	const struct live_source *live = browser->options->live;

	if (live) {
		browser->sheet.options.hides_kernel = live->hides_kernel;
		browser->sheet.options.hides_user = live->hides_user;
	}
	TRY(sheet_build(&browser->sheet));
	return browser_refold(browser);
}

/* A cursor that rests on the first row stays there, whatever rises to the top. */
static struct tacho_error *follow_live_profile(void *context)
{
	struct browser *browser = context;
	const struct unfolded_line *line = browser_line(browser);
	bool rests = !browser->list.cursor && (!line || line->mark != '-');

	TRY(browser_rebuild(browser));
	if (rests)
		browser->list.cursor = 0;
	return NULL;
}

static const struct function *function_at(const struct browser *browser, size_t item)
{
	return frame_function(&browser->sheet.options.profile->stream->frames,
			      browser->unfolding.lines.items[item].frame);
}

static bool is_sampled_function(void *context, size_t item)
{
	const struct browser *browser = context;
	const struct unfolded_line *line = &browser->unfolding.lines.items[item];

	return line->kind == LINE_ROW &&
	       row_measure(browser->sheet.histogram, line->row, false) > 0 &&
	       function_at(browser, item)->symbol;
}

struct tacho_error *browser_annotate(struct browser *browser, int *closing_key)
{
	do {
		*closing_key = 0;
		if (browser_line(browser))
			TRY(code_screen_run(browser->screen.tui, &browser->sheet,
					    browser_line(browser)->frame, &browser->annotation,
					    closing_key));
	} while ((*closing_key == '<' || *closing_key == '>') &&
		 list_find(&browser->list, *closing_key == '<' ? -1 : 1, is_sampled_function,
			   browser));
	return NULL;
}

static bool is_function_to_annotate(void *context, size_t item)
{
	const struct browser *browser = context;
	const char *wanted = browser->options->annotates;

	return is_sampled_function(context, item) &&
	       (!*wanted || function_goes_by(function_at(browser, item), wanted));
}

/* Quitting the function that the command line asked for quits the browser. */
static struct tacho_error *open_on_code(void *context)
{
	struct browser *browser = context;
	int closing_key = 0;

	for (size_t tried = 0; tried < browser->sheet.views.views.count; tried++) {
		if (list_find(&browser->list, 0, is_function_to_annotate, browser)) {
			TRY(browser_annotate(browser, &closing_key));
			break;
		}
		browser->sheet.view = (browser->sheet.view + 1) % browser->sheet.views.views.count;
		TRY(browser_rebuild(browser));
	}
	if (closing_key == 'q' || closing_key == 'Q')
		browser->screen.closing_key = closing_key;
	return NULL;
}

static struct tacho_error *detect_core_types(struct browser *browser)
{
	AUTO(event_views_free) struct event_views views = {0};

	TRY(event_views_build(browser->sheet.options.profile->stream->info, MERGE_WHERE_SOUND,
			      GROUP_NONE, NULL, &views));
	VEC_FOREACH(view, &views.views)
		browser->is_hybrid |= view_is_merged(view);
	return NULL;
}

struct tacho_error *browser_run(struct tui *tui, const struct browser_options *options)
{
	AUTO(browser_free)
	struct browser browser = {
		.screen = {.tui = tui,
			   .context = &browser,
			   .draw = browser_draw,
			   .update = follow_live_profile,
			   .bindings = browser_bindings,
			   .list = &browser.list,
			   .start = options->annotates ? open_on_code : NULL},
		.options = options,
		.annotation = options->annotation,
		.merge = options->sheet.merge == MERGE_ALWAYS ? MERGE_ALWAYS : MERGE_WHERE_SOUND};

	tui->live = options->live;
	TRY(sheet_open(&browser.sheet, &options->sheet, tui_notes(tui)));
	TRY(detect_core_types(&browser));
	snprintf(browser.sheet.search, sizeof(browser.sheet.search), "%s",
		 options->search ? options->search : "");
	TRY(browser_rebuild(&browser));
	return screen_run(&browser.screen);
}
