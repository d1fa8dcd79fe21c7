#include "tui/browser_zoom.h"

#include "base/escape.h"
#include "tui/browser_state.h"
#include "tui/dialog.h"

/* False if there was no such zoom. */
static bool drop_zoom(struct sheet *sheet, const struct sort_key *key)
{
	size_t kept = 0, before = sheet->zoom_count;

	for (size_t i = 0; i < before; i++)
		if (sheet->zooms[i].key != key)
			sheet->zooms[kept++] = sheet->zooms[i];
	sheet->zoom_count = kept;
	return kept < before;
}

static struct tacho_error *add_zoom(struct browser *browser, const struct sort_key *key,
				    uint64_t value)
{
	browser->sheet.zooms[browser->sheet.zoom_count++] =
		(struct zoom){.key = key, .value = value};
	return browser_rebuild(browser);
}

struct zoom_candidate {
	uint64_t thread;
	double measure;
};

typedef VEC(struct zoom_candidate) candidate_vec;

static int compare_candidates(const void *left, const void *right)
{
	const struct zoom_candidate *a = left, *b = right;

	return a->measure != b->measure ? COMPARE(b->measure, a->measure)
					: COMPARE(a->thread, b->thread);
}

/* The threads that have samples in the row, the busiest first. */
static struct tacho_error *list_threads(const struct histogram *histogram, const struct row *row,
					int place, candidate_vec *threads)
{
	const struct occurrence *occurrences = histogram->occurrences.items;
	AUTO(map_free) struct map known = {0};

	for (uint32_t next = row->first_occurrence; next; next = occurrences[next - 1].next) {
		struct bucket bucket =
			profile_bucket(histogram->profile, occurrences[next - 1].bucket);
		uint64_t thread = packed_number_at(bucket.values, (size_t)place);

		if (!map_find(&known, thread)) {
			TRY(map_put(&known, thread, (uint32_t)threads->count));
			TRY(VEC_PUSH(threads, (struct zoom_candidate){.thread = thread}));
		}
		threads->items[*map_find(&known, thread)].measure += view_measure(
			histogram->view, histogram->profile,
			(size_t)view_member_of(histogram->view, bucket.event), &bucket.totals);
	}
	VEC_SORT(threads, compare_candidates);
	return NULL;
}

static struct tacho_error *choose_thread(struct browser *browser, const struct sort_key *key,
					 const candidate_vec *threads, int *choice)
{
	const struct histogram *histogram = browser->sheet.histogram;
	AUTO_OUT struct out items = OUT_MEMORY, name = OUT_MEMORY;

	VEC_FOREACH(candidate, threads) {
		name.length = 0;
		sort_key_text(key, histogram->profile, candidate->thread, &name);
		out_fixed(&items,
			  histogram->total > 0 ? 100 * candidate->measure / histogram->total : 0, 6,
			  2);
		out_text(&items, "% ");
		out_terminal_text(&items, out_string(&name), 0);
		out_char(&items, '\n');
	}
	TRY(error_first(out_flush(&items), out_flush(&name)));
	return dialog_menu(browser->screen.tui, "Zoom to which thread?", out_string(&items),
			   choice);
}

struct tacho_error *browser_zoom_to_thread(void *context, UNUSED int key)
{
	struct browser *browser = context;
	const struct sort_key *thread = sort_key_named("pid");
	int place = key_list_find(&browser->sheet.options.profile->keys, thread), choice = 0;
	AUTO_VEC candidate_vec threads = {0};

	if (drop_zoom(&browser->sheet, thread))
		return browser_rebuild(browser);
	if (!browser_line(browser) || place < 0)
		return NULL;
	TRY(list_threads(browser->sheet.histogram, browser_line(browser)->row, place, &threads));
	if (threads.count > 1)
		TRY(choose_thread(browser, thread, &threads, &choice));
	return choice < 0 || !threads.count
		       ? NULL
		       : add_zoom(browser, thread, threads.items[choice].thread);
}

struct tacho_error *browser_zoom_to_object(void *context, UNUSED int key)
{
	struct browser *browser = context;
	const struct sort_key *object = sort_key_named("dso");
	const struct unfolded_line *line = browser_line(browser);

	if (drop_zoom(&browser->sheet, object))
		return browser_rebuild(browser);
	if (!line)
		return NULL;
	if (line->kind != LINE_CALL && !sheet_groups_by(&browser->sheet, "dso") &&
	    !sheet_groups_by(&browser->sheet, "symbol")) {
		tui_say(browser->screen.tui,
			"This row spans objects: sort by dso or symbol to zoom to one");
		return NULL;
	}
	return add_zoom(
		browser, object,
		frame_function(&browser->sheet.options.profile->stream->frames, line->frame)->dso);
}

struct tacho_error *browser_zoom_to_kernel(void *context, UNUSED int key)
{
	struct browser *browser = context;
	const struct sort_key *object = sort_key_named("dso");
	struct sheet *sheet = &browser->sheet;

	VEC_FOREACH(function, &sheet->options.profile->stream->frames.functions) {
		bool is_zoomed = false;

		if (!function->image || function->image->key.kind != OBJECT_KERNEL)
			continue;
		for (size_t i = 0; i < sheet->zoom_count; i++)
			is_zoomed |= sheet->zooms[i].key == object &&
				     sheet->zooms[i].value == function->dso;
		drop_zoom(sheet, object);
		return is_zoomed ? browser_rebuild(browser)
				 : add_zoom(browser, object, function->dso);
	}
	tui_say(browser->screen.tui, "No sample fell in the kernel");
	return NULL;
}

struct tacho_error *browser_search(void *context, UNUSED int key)
{
	struct browser *browser = context;
	bool answered;

	TRY(dialog_ask(browser->screen.tui, "Show rows with: ", browser->sheet.search,
		       sizeof(browser->sheet.search), &answered));
	return answered ? browser_rebuild(browser) : NULL;
}

struct tacho_error *browser_zoom_out(void *context, UNUSED int key)
{
	struct browser *browser = context;
	struct sheet *sheet = &browser->sheet;

	if (*sheet->search)
		*sheet->search = '\0';
	else if (sheet->zoom_count)
		sheet->zoom_count--;
	else
		tui_say(browser->screen.tui, "Nothing to zoom out of; q quits");
	return browser_rebuild(browser);
}
