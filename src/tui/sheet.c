/* A sheet's rows. */
#include "tui/sheet.h"

static void drop_histograms(struct sheet *sheet)
{
	if (!sheet_shows_efficiency(sheet))
		histogram_destroy(sheet->histogram);
	sheet->histogram = NULL;
	efficiency_free(&sheet->efficiency);
	histogram_destroy(TAKE(sheet->with_callees));
}

static struct tacho_error *build_views(struct sheet *sheet, const struct notes *notes)
{
	TRY(profile_views_build(sheet->options.profile, sheet->options.merge,
				sheet->options.grouping, notes, &sheet->views));
	sheet->has_efficiency = !sheet->options.profile->metrics &&
				efficiency_find(&sheet->views, &sheet->efficiency);
	return sheet->views.views.count ? NULL : error_new("the recording has no events");
}

bool sheet_has_samples(const struct sheet *sheet, size_t view)
{
	return view_totals(&sheet->views.views.items[view], sheet->options.profile).samples;
}

struct tacho_error *sheet_open(struct sheet *sheet, const struct sheet_options *options,
			       const struct notes *notes)
{
	sheet->options = *options;
	sheet->order = OWN_ORDER;
	TRY(build_views(sheet, notes));
	for (size_t i = sheet->views.views.count; i--;)
		if (sheet_has_samples(sheet, i))
			sheet->view = i;
	return NULL;
}

void sheet_close(struct sheet *sheet)
{
	drop_histograms(sheet);
	event_views_free(&sheet->views);
	histogram_table_free(&sheet->rows);
	VEC_FREE(&sheet->widths);
}

static size_t busiest_event(const struct sheet *sheet)
{
	const struct event_view *view = sheet_view(sheet);
	const struct profile *profile = sheet->options.profile;
	size_t best = view->members[0].event;

	for (size_t i = 1; i < view->member_count; i++)
		if (profile_event_totals(profile, view->members[i].event).samples >
		    profile_event_totals(profile, best).samples)
			best = view->members[i].event;
	return best;
}

struct tacho_error *sheet_set_merge(struct sheet *sheet, enum hybrid_merge merge)
{
	size_t event = busiest_event(sheet);

	drop_histograms(sheet);
	event_views_free(&sheet->views);
	sheet->options.merge = merge;
	sheet->order = OWN_ORDER;
	sheet->view = 0;
	TRY(build_views(sheet, NULL));
	for (size_t i = 0; i < sheet->views.views.count; i++)
		if (view_member_of(&sheet->views.views.items[i], event) >= 0)
			sheet->view = i;
	return NULL;
}

bool sheet_groups_by(const struct sheet *sheet, const char *key)
{
	return key_list_find(&sheet->options.layout.keys, sort_key_named(key)) >= 0;
}

static bool row_is_found(const struct sheet *sheet, const struct row *row, struct out *scratch)
{
	for (size_t i = 0; i < sheet->rows.columns.count; i++) {
		const struct sort_key *key = sheet->rows.columns.items[i].key;

		if (!key)
			continue;
		scratch->length = 0;
		sort_key_text(key, sheet->options.profile,
			      row_value(sheet->histogram, row, (size_t)sheet->rows.places.items[i]),
			      scratch);
		if (search_matches(out_string(scratch), sheet->search))
			return true;
	}
	return false;
}

static bool row_is_wanted(const struct sheet *sheet, const struct row *row)
{
	const struct sheet_options *options = &sheet->options;

	char level = frame_function(&options->profile->stream->frames, row->frame)->level;

	return !(level == 'k' ? options->hides_kernel : options->hides_user) &&
	       row_prominence(sheet->histogram, row) >= options->percent_limit &&
	       MEASURE(SAMPLES)->of(sheet->histogram, row, WHOLE_VIEW).count >=
		       options->least_samples;
}

static struct tacho_error *filter_rows(struct sheet *sheet)
{
	AUTO_OUT struct out scratch = OUT_MEMORY;
	struct histogram *histogram = sheet->histogram;
	size_t kept = 0;

	VEC_FOREACH(row, &histogram->rows)
		if (row_is_wanted(sheet, row) &&
		    (!*sheet->search || row_is_found(sheet, row, &scratch)))
			histogram->rows.items[kept++] = *row;
	histogram->rows.count = kept;
	return out_flush(&scratch);
}

static struct tacho_error *order_rows(struct sheet *sheet)
{
	const struct layout *layout = &sheet->options.layout;
	struct histogram *histogram = sheet->histogram;

	if (sheet->order >= (int)sheet->rows.columns.count)
		sheet->order = OWN_ORDER;
	if (sheet->order == OWN_ORDER && sheet->options.by_self && layout->children &&
	    !layout->order_count && !sheet_shows_efficiency(sheet))
		return histogram_sort(
			histogram, &(struct column){.measure = MEASURE(SELF), .member = WHOLE_VIEW},
			1);
	if (sheet->order == OWN_ORDER)
		return layout->order_count
			       ? histogram_sort(histogram, layout->order, layout->order_count)
			       : NULL;
	return histogram_sort(histogram, &sheet->rows.columns.items[sheet->order], 1);
}

static struct tacho_error *build_histogram(struct sheet *sheet)
{
	const struct sheet_options *options = &sheet->options;
	struct histogram_options grouping = {.keys = options->layout.keys,
					     .children = options->layout.children,
					     .keeps_stacks = true,
					     .relative = options->relative,
					     .hides_unnamed = options->hides_unnamed,
					     .zooms = sheet->zooms,
					     .zoom_count = sheet->zoom_count};

	drop_histograms(sheet);
	if (!options->shows_efficiency || !sheet->has_efficiency ||
	    sheet_view(sheet) != sheet->efficiency.instructions)
		return histogram_build(options->profile, sheet_view(sheet), &grouping,
				       &sheet->histogram);
	TRY(efficiency_build(&sheet->efficiency, options->profile, &grouping));
	sheet->histogram =
		options->by_time ? sheet->efficiency.by_time : sheet->efficiency.by_instructions;
	return NULL;
}

struct tacho_error *sheet_build(struct sheet *sheet)
{
	TRY(build_histogram(sheet));
	TRY(sheet_choose_columns(sheet));
	TRY(filter_rows(sheet));
	TRY(histogram_estimate_metrics(sheet->histogram));
	TRY(order_rows(sheet));
	if (sheet->options.row_limit)
		sheet->histogram->rows.count =
			MIN(sheet->histogram->rows.count, sheet->options.row_limit);
	sheet->rows.table.row_count = sheet->histogram->rows.count;
	return table_measure(&sheet->rows.table, &sheet->widths);
}

struct tacho_error *sheet_callees(struct sheet *sheet, const struct histogram **histogram,
				  const struct row **row)
{
	struct histogram_options options = sheet->histogram->options;
	struct interned key = row_key(sheet->histogram, *row);
	uint32_t id;

	*histogram = sheet->histogram;
	if (options.children)
		return NULL;
	options.children = true;
	if (!sheet->with_callees)
		TRY(histogram_build(sheet->options.profile, sheet->histogram->view, &options,
				    &sheet->with_callees));
	if (!intern_find(&sheet->with_callees->row_keys, key.bytes, key.size, &id))
		return NULL;
	VEC_FOREACH(candidate, &sheet->with_callees->rows)
		if (candidate->id == id) {
			*histogram = sheet->with_callees;
			*row = candidate;
		}
	return NULL;
}
