#include "profile/weighing.h"

#include "base/text.h"
#include "profile/histogram.h"
#include "sample/attrs.h"

#include <strings.h>

#define MODIFIER_LETTERS "ukhpPGHSDIWebRX"

struct weighing_builder {
	const struct profile *profile;
	const struct weighing_options *options;
	struct weighings *result;
};

struct amount weigh_tally(const struct weighing *weighing, size_t event,
			  const struct period_tally *tally)
{
	const struct event_weight *weight = &weighing->events[event];
	double by_samples = weight->per_sample * (double)tally->samples;

	return (struct amount){.sum = by_samples + weight->per_period * (double)tally->period,
			       .squares = by_samples * weight->per_sample +
					  weight->per_period * weight->per_period *
						  tally->period_squares};
}

struct tacho_error *profile_count(struct profile *profile, const struct resolved_sample *resolved)
{
	struct resolved_sample hidden = *resolved;

	hidden.hidden = true;
	return profile_queue(profile, &hidden);
}

/* The length of "cycles" in "cycles:ppp", and of "cpu/cycles/" in "cpu/cycles/u". */
static size_t length_without_modifiers(const char *name)
{
	size_t length = strlen(name), end = length;

	while (end && strchr(MODIFIER_LETTERS, name[end - 1]))
		end--;
	if (end && name[end - 1] == ':')
		return end - 1;
	return end && name[end - 1] == '/' ? end : length;
}

static bool same_but_for_modifiers(const char *a, const char *b)
{
	size_t length = length_without_modifiers(a);

	return length == length_without_modifiers(b) && strncasecmp(a, b, length) == 0;
}

static const char *describe(const struct weighing_builder *builder, const struct event_view *view,
			    const char *core_type)
{
	struct arena *arena = &builder->result->arena;
	const char *lead = builder->options->counts_samples ? "samples of " : "";

	if (core_type)
		return arena_format(arena, "%s%s on %s", lead, view->name, core_type);
	if (view->kind == VIEW_BY_TIME && !*lead)
		return arena_format(arena,
				    "estimated CPU time, from samples of %s on every core type",
				    view->name);
	if (view->kind == VIEW_SUMMED && !view->mergeable)
		return arena_format(arena,
				    "%s%s, summed across core types as asked, though the same work "
				    "counts differently on each",
				    lead, view->name);
	return arena_format(arena, "%s%s%s", lead, view->name,
			    view_is_merged(view) ? ", merged across core types" : "");
}

static struct event_weight weight_of(const struct weighing_builder *builder,
				     const struct event_view *view, size_t member, bool alone)
{
	struct event_weight weight = {
		.core_type = view_is_merged(view) ? view->members[member].label : NULL};

	if (builder->options->counts_samples)
		weight.per_sample = 1;
	else if (view->kind == VIEW_BY_TIME && !alone)
		weight.per_sample =
			profile_sample_time(builder->profile, view->members[member].event);
	else
		weight.per_period = 1;
	return weight;
}

/* Of one member of a merged view, or of the WHOLE_VIEW. */
static struct tacho_error *add_weighing(const struct weighing_builder *builder,
					const struct event_view *view, int only, size_t whole)
{
	const struct recording_info *info = builder->profile->stream->info;
	bool alone = only != WHOLE_VIEW;
	const struct view_member *first = &view->members[alone ? only : 0];
	const struct recorded_event *event = info->events.items[first->event];
	struct weighing weighing = {
		.name = alone ? event->name : view->name,
		.core_type = alone ? first->label : NULL,
		.whole = whole,
		.attr = &event->attr,
		.is_merged = !alone && view_is_merged(view),
		.is_off_cpu = same_but_for_modifiers(event->name, OFF_CPU_EVENT),
		.events = arena_array(&builder->result->arena, info->events.count,
				      sizeof(*weighing.events)),
	};

	weighing.measure = describe(builder, view, weighing.core_type);
	TRY_ALLOC(weighing.measure && weighing.events);
	weighing.in_nanoseconds = !builder->options->counts_samples &&
				  (weighing.is_off_cpu || event_is_clock(&event->attr) ||
				   (!alone && view->kind == VIEW_BY_TIME));
	for (size_t i = 0; i < view->member_count; i++) {
		if (alone && i != (size_t)only)
			continue;
		weighing.events[view->members[i].event] = weight_of(builder, view, i, alone);
		weighing.samples +=
			profile_event_totals(builder->profile, view->members[i].event).samples;
	}
	return VEC_PUSH(&builder->result->list, weighing);
}

static struct tacho_error *add_view(const struct weighing_builder *builder,
				    const struct event_view *view)
{
	size_t whole = builder->result->list.count;

	TRY(add_weighing(builder, view, WHOLE_VIEW, whole));
	for (size_t i = 0; view_is_merged(view) && i < view->member_count; i++)
		if (profile_event_totals(builder->profile, view->members[i].event).samples)
			TRY(add_weighing(builder, view, (int)i, whole));
	return NULL;
}

static bool is_merged_instructions(const struct event_view *view)
{
	return view->kind == VIEW_SUMMED &&
	       (same_but_for_modifiers(view->name, "instructions") ||
		strncasecmp(view->name, "inst_retired", strlen("inst_retired")) == 0);
}

/* Merged instructions compare across core types, and time does; other merged counts follow. */
static int rank_of(const struct event_view *view)
{
	return is_merged_instructions(view) ? 0 : view->mergeable ? 2 : 1;
}

static int compare_views(const void *left, const void *right)
{
	const struct event_view *a = left, *b = right;

	return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b)
					: COMPARE(a->members[0].event, b->members[0].event);
}

struct tacho_error *weighings_build(const struct profile *profile,
				    const struct weighing_options *options,
				    const struct notes *notes, struct weighings *weighings)
{
	struct weighing_builder builder = {
		.profile = profile, .options = options, .result = weighings};

	TRY(event_views_build(profile->stream->info, options->merge, GROUP_NONE, notes,
			      &weighings->views));
	if (!weighings->views.views.count)
		return error_new("the recording has no events");
	VEC_SORT(&weighings->views.views, compare_views);
	VEC_FOREACH(view, &weighings->views.views)
		if (view_totals(view, profile).samples)
			TRY(add_view(&builder, view));
	return weighings->list.count ? NULL : add_view(&builder, weighings->views.views.items);
}

void weighings_free(struct weighings *weighings)
{
	VEC_FREE(&weighings->list);
	event_views_free(&weighings->views);
	arena_free(&weighings->arena);
}

static const struct weighing *find_by_name(const struct weighings *weighings, const char *name)
{
	VEC_FOREACH(weighing, &weighings->list)
		if (text_equal(weighing->name, name))
			return weighing;
	VEC_FOREACH(weighing, &weighings->list)
		if (same_but_for_modifiers(weighing->name, name))
			return weighing;
	return NULL;
}

struct tacho_error *weighings_choose(const struct weighings *weighings, const char *name,
				     const struct weighing **chosen)
{
	const struct weighing *found = name ? find_by_name(weighings, name) : weighings->list.items;
	AUTO_OUT struct out names = OUT_MEMORY;

	if (found) {
		*chosen = found;
		return NULL;
	}
	VEC_FOREACH(weighing, &weighings->list)
		out_printf(&names, "%s%s", names.length ? ", " : "", weighing->name);
	TRY(out_flush(&names));
	return error_hint(error_new("the recording has no samples of the event '%s'", name),
			  "it has: %s", out_string(&names));
}

/* Only generic events have numbers that mean the same on every machine and after every boot. */
static bool counts_the_same(const struct weighing *a, const struct weighing *b)
{
	if (a->is_off_cpu || b->is_off_cpu || a->core_type || b->core_type)
		return false;
	if (event_is_clock(a->attr) && event_is_clock(b->attr))
		return true;
	return a->attr->type == b->attr->type && a->attr->config == b->attr->config &&
	       (a->attr->type == PERF_TYPE_HARDWARE || a->attr->type == PERF_TYPE_SOFTWARE ||
		a->attr->type == PERF_TYPE_HW_CACHE);
}

const struct weighing *weighings_match(const struct weighings *weighings,
				       const struct weighing *other)
{
	const struct weighing *named = find_by_name(weighings, other->name);

	VEC_FOREACH(weighing, &weighings->list)
		if (!named && counts_the_same(weighing, other))
			return weighing;
	return named;
}

void weighings_list(const struct weighings *weighings, const struct weighing *except,
		    struct out *out)
{
	const char *separator = "";

	VEC_FOREACH(weighing, &weighings->list) {
		if (weighing == except || weighing->core_type)
			continue;
		out_printf(out, "%s%s", separator, weighing->name);
		separator = ", ";
	}
}

void out_weight(struct out *out, const struct weighing *weighing, double weight)
{
	static const char *const times[] = {" ns", " us", " ms", " s"}, *const counts[] = {"", " k",
											   " M",
											   " G"};
	size_t step = 0;

	for (; weight >= 1000 && step + 1 < ARRAY_SIZE(times); step++)
		weight /= 1000;
	out_fixed(out, weight, 0, !step || weight >= 100 ? 0 : weight >= 10 ? 1 : 2);
	out_text(out, weighing->in_nanoseconds ? times[step] : counts[step]);
}
