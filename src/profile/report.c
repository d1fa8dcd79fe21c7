#include "profile/report.h"

#include "base/text.h"
#include "profile/leaf_namer.h"
#include "profile/memory/type_keys.h"
#include "profile/parallelism.h"
#include "profile/weighing.h"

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

struct report_loading {
	struct report *report;
	report_sample_hook *hook;
	void *context;
	struct leaf_namer *namer;
};

static struct tacho_error *take_sample(void *context, const struct stream_event *event)
{
	const struct report_loading *loading = context;
	struct report *report = loading->report;
	bool keep = true;

	if (report->parallelism) {
		TRY(parallelism_add(report->parallelism, event));
		if (event->kind != STREAM_SAMPLE)
			return NULL;
		if (!parallelism_is_wanted(report->parallelism))
			return profile_count(report->profile, event->resolved);
	}
	if (loading->namer)
		return leaf_namer_add(loading->namer, event->resolved);
	if (loading->hook)
		TRY(loading->hook(loading->context, loading->report, event->resolved, &keep));
	return keep ? profile_queue(loading->report->profile, event->resolved) : NULL;
}

struct tacho_error *report_load(struct report *report, report_sample_hook *hook, void *context)
{
	struct report_loading loading = {.report = report, .hook = hook, .context = context};
	struct stream *stream = report->stream;
	AUTO(leaf_namer_free) struct leaf_namer namer = {0};

	if (!hook && !report->parallelism &&
	    leaf_namer_start(&namer, report->profile, &report->needs))
		loading.namer = &namer;
	TRY(stream_run(stream, &(struct analysis){.needs = report->needs,
						  .context = &loading,
						  .on_event = take_sample}));
	if (loading.namer)
		TRY(leaf_namer_finish(&namer));
	if (report->parallelism)
		TRY(parallelism_finish(report->parallelism, stream->options.notes));
	TRY(profile_flush(report->profile));
	interner_drop_index(&report->profile->buckets.keys);
	type_keys_state(report->profile, stream->options.notes);
	return profile_views_build(report->profile, report->merge, report->grouping,
				   stream->options.notes, &report->views);
}

struct tacho_error *report_histogram(const struct report *report, const struct event_view *view,
				     struct histogram **histogram)
{
	TRY(histogram_build(report->profile, view, &report->histogram, histogram));
	/* They come by prominence. */
	while ((*histogram)->rows.count &&
	       row_prominence(*histogram, &(*histogram)->rows.items[(*histogram)->rows.count - 1]) <
		       report->percent_limit)
		(*histogram)->rows.count--;
	TRY(histogram_estimate_metrics(*histogram));
	if (report->layout.order_count)
		TRY(histogram_sort(*histogram, report->layout.order, report->layout.order_count));
	return NULL;
}

void report_free(struct report *report)
{
	event_views_free(&report->views);
	if (report->parallelism)
		parallelism_free(report->parallelism);
	free(report->parallelism);
	profile_destroy(report->profile);
	metric_columns_free(&report->metrics);
	stream_close(report->stream);
}
