#include "profile/report.h"

#include "base/text.h"
#include "profile/leaf_namer.h"

#define SAMPLES_PER_PROGRESS 1024

static bool find_word(const char *word, const char *const *words, size_t count, int *index)
{
	for (*index = 0; (size_t)*index < count; ++*index)
		if (text_starts_with(words[*index], word))
			return true;
	return false;
}

static bool apply_graph_word(const char *word, struct graph_style *style)
{
	static const char *const shapes[] = {"none", "graph", "fractal", "flat", "folded"};
	static const char *const orders[] = {"caller", "callee"};
	static const char *const values[] = {"percent", "period", "count"};
	static const char *const keys[] = {"function", "address", "srcline"};
	int index;

	if (find_word(word, shapes, ARRAY_SIZE(shapes), &index))
		style->shape = (enum graph_shape)index;
	else if (find_word(word, orders, ARRAY_SIZE(orders), &index))
		style->direction = index ? CALLERS : FROM_ROOT;
	else if (find_word(word, values, ARRAY_SIZE(values), &index))
		style->value = (enum graph_value)index;
	else if (find_word(word, keys, ARRAY_SIZE(keys), &index))
		style->key = index ? sort_key_named("srcline") : NULL;
	else
		return false;
	return true;
}

struct tacho_error *graph_style_parse(const char *text, struct graph_style *style)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	size_t numbers = 0;

	TRY(text_split(&arena, text, ",", &words));
	VEC_FOREACH(word, &words) {
		double number;

		if (apply_graph_word(*word, style))
			continue;
		if (!parse_double(*word, &number) || number < 0 || number > INT32_MAX ||
		    numbers == 2)
			return error_hint(error_new("'%s' is not a way to show call graphs", *word),
					  "give any of graph|fractal|flat|folded|none, a threshold "
					  "in percent, a limit of entries, caller|callee, "
					  "function|address and percent|period|count");
		if (numbers++)
			style->print_limit = (size_t)number;
		else
			style->threshold = number;
	}
	return NULL;
}

struct tacho_error *report_load(struct report *report, const struct report_hooks *hooks)
{
	const struct resolver *resolver = report->replay.resolver;
	AUTO(leaf_namer_free) struct leaf_namer namer = {0};
	bool names_apart = !hooks->on_sample && leaf_namer_start(&namer, report->profile);

	for (uint64_t count = 0;; count++) {
		const struct resolved_sample *resolved;
		bool keep = true;

		TRY(replay_next(&report->replay, &resolved));
		if (!resolved)
			break;
		if (hooks->on_sample)
			TRY(hooks->on_sample(hooks->context, report, resolved, &keep));
		if (keep)
			TRY(names_apart ? leaf_namer_add(&namer, resolved)
					: profile_queue(report->profile, resolved));
		if (hooks->on_progress && count % SAMPLES_PER_PROGRESS == 0)
			TRY(hooks->on_progress(hooks->context, replay_progress(&report->replay)));
	}
	TRY(leaf_namer_finish(&namer));
	TRY(profile_flush(report->profile));
	interner_drop_index(&report->profile->buckets.keys);
	return event_views_build(resolver->info, report->merge, report->grouping,
				 resolver->options.notes, &report->views);
}

struct tacho_error *report_histogram(const struct report *report, const struct event_view *view,
				     struct histogram **histogram)
{
	TRY(histogram_build(report->profile, view, &report->histogram, histogram));
	if (report->layout.order_count)
		TRY(histogram_sort(*histogram, report->layout.order, report->layout.order_count));
	return NULL;
}

bool report_shows_row(const struct report *report, const struct histogram *histogram,
		      const struct row *row)
{
	return row_prominence(histogram, row) >= report->percent_limit;
}

void report_free(struct report *report)
{
	event_views_free(&report->views);
	profile_destroy(report->profile);
	replay_close(&report->replay);
}
