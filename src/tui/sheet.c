/* A sheet's rows. */
#include "tui/sheet.h"

#include "tui/sheet_columns.h"

struct tacho_error *sheet_add_keys(struct key_list *keys)
{
	TRY(key_list_add(keys, sort_key_named("comm")));
	return key_list_add(keys, sort_key_named("pid"));
}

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
	TRY(event_views_build(sheet->options.profile->resolver->info, sheet->options.merge,
			      sheet->options.grouping, notes, &sheet->views));
	sheet->has_efficiency = efficiency_find(&sheet->views, &sheet->efficiency);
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
	VEC_FREE(&sheet->columns);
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
	VEC_FOREACH(column, &sheet->columns) {
		if (column->column.kind != COLUMN_KEY)
			continue;
		scratch->length = 0;
		sheet_cell(sheet, row, column, scratch);
		if (search_matches(out_string(scratch), sheet->search))
			return true;
	}
	return false;
}

static bool row_is_wanted(const struct sheet *sheet, const struct row *row)
{
	const struct sheet_options *options = &sheet->options;
	const struct column samples = {.kind = COLUMN_SAMPLES, .key = NULL, .member = WHOLE_VIEW};
	char level = frame_function(&options->profile->resolver->frames, row->frame)->level;

	return !(level == 'k' ? options->hides_kernel : options->hides_user) &&
	       row_prominence(sheet->histogram, row) >= options->percent_limit &&
	       row_count(sheet->histogram, row, &samples) >= options->least_samples;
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

static int compare_by_figure(const void *left, const void *right, void *context)
{
	const struct sheet *sheet = context;
	const struct row *a = left, *b = right;
	double first = sheet_value(sheet, a, &sheet->columns.items[sheet->order]);
	double second = sheet_value(sheet, b, &sheet->columns.items[sheet->order]);

	return first != second ? COMPARE(second, first) : COMPARE(b->children, a->children);
}

static struct tacho_error *order_rows(struct sheet *sheet)
{
	const struct layout *layout = &sheet->options.layout;
	struct histogram *histogram = sheet->histogram;

	if (sheet->order >= (int)sheet->columns.count)
		sheet->order = OWN_ORDER;
	if (sheet->order == OWN_ORDER)
		return layout->order_count
			       ? histogram_sort(histogram, layout->order, layout->order_count)
			       : NULL;
	if (sheet->columns.items[sheet->order].figure == FIGURE_PLAIN)
		return histogram_sort(histogram, &sheet->columns.items[sheet->order].column, 1);
	if (histogram->rows.count)
		qsort_r(histogram->rows.items, histogram->rows.count, sizeof(struct row),
			compare_by_figure, sheet);
	return NULL;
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
	TRY(order_rows(sheet));
	if (sheet->options.row_limit)
		sheet->histogram->rows.count =
			MIN(sheet->histogram->rows.count, sheet->options.row_limit);
	return sheet_measure_columns(sheet);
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
