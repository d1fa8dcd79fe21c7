#include "profile/event_view.h"

#include "base/text.h"
#include "catalog/mergeable.h"
#include "profile/metrics/bound.h"

struct merge_candidate {
	struct event_identity identity;
	bool placed;
};

struct view_builder {
	const struct recording_info *info;
	const struct bound_metrics *metrics; /* may be NULL */
	struct event_views *result;
	struct merge_candidate *candidates; /* by event */
	VEC(struct view_member) members;
};

/* The core PMU that counted the event, by the header or else by the event's name. */
static const char *core_pmu_of(struct view_builder *builder, const struct recorded_event *event)
{
	const char *pmu = recording_info_pmu_name(builder->info, event),
		   *slash = strchr(event->name, '/');

	if (slash)
		pmu = arena_copy(&builder->result->arena, event->name,
				 (size_t)(slash - event->name));
	return pmu && pmu_name_is_core(pmu) ? pmu : NULL;
}

static struct tacho_error *identify_events(struct view_builder *builder, const struct notes *notes)
{
	AUTO(merge_rules_close_p) struct merge_rules *rules = NULL;
	const struct recording_info *info = builder->info;
	struct arena *arena = &builder->result->arena;
	const char *first = NULL;
	bool hybrid = false;

	VEC_FOREACH(event, &info->events) {
		const char *pmu = builder->candidates[(*event)->index].identity.core_pmu =
			core_pmu_of(builder, *event);

		first = first ? first : pmu;
		hybrid |= pmu && !text_equal(pmu, first);
	}
	if (!hybrid)
		return NULL;
	TRY(merge_rules_open(info->cpuid, notes, &rules));
	VEC_FOREACH(event, &info->events) {
		struct event_identity *identity = &builder->candidates[(*event)->index].identity,
				      found;

		if (!identity->core_pmu)
			continue;
		TRY(merge_rules_identify(rules, (*event)->name, &found));
		identity->mergeable = found.mergeable;
		TRY_ALLOC((identity->name = arena_string(arena, found.name)) &&
			  (identity->key = arena_string(arena, found.key)));
	}
	return NULL;
}

/* Makes a view of the members gathered so far. */
static struct tacho_error *add_view(struct view_builder *builder, struct event_view view)
{
	view.member_count = builder->members.count;
	view.members = arena_copy(&builder->result->arena, builder->members.items,
				  view.member_count * sizeof(*view.members));
	TRY_ALLOC(view.members && view.name);
	VEC_FOREACH(member, &builder->members)
		builder->candidates[member->event].placed = true;
	return VEC_PUSH(&builder->result->views, view);
}

static bool has_label(const struct view_builder *builder, const char *label)
{
	VEC_FOREACH(member, &builder->members)
		if (text_equal(member->label, label))
			return true;
	return false;
}

static struct tacho_error *merge_from(struct view_builder *builder, size_t first,
				      enum hybrid_merge merge)
{
	const struct event_identity *wanted = &builder->candidates[first].identity;
	bool mergeable = true;

	builder->members.count = 0;
	for (size_t i = first; wanted->key && i < builder->info->events.count; i++) {
		const struct event_identity *identity = &builder->candidates[i].identity;

		if (builder->candidates[i].placed || !identity->key ||
		    !text_equal(identity->key, wanted->key) ||
		    has_label(builder, identity->core_pmu))
			continue;
		mergeable &= identity->mergeable;
		TRY(VEC_PUSH(&builder->members,
			     (struct view_member){.event = i, .label = identity->core_pmu}));
	}
	if (builder->members.count < 2)
		return NULL;
	return add_view(builder, (struct event_view){.kind = mergeable || merge == MERGE_ALWAYS
								     ? VIEW_SUMMED
								     : VIEW_BY_TIME,
						     .name = wanted->name,
						     .mergeable = mergeable});
}

static struct tacho_error *group_from(struct view_builder *builder, size_t first,
				      enum grouping grouping)
{
	struct recorded_event **events = builder->info->events.items;
	AUTO_OUT struct out name = OUT_MEMORY;

	builder->members.count = 0;
	out_printf(&name, "%s { ",
		   events[first]->group_name ? events[first]->group_name : "anon group");
	for (size_t i = first; i < builder->info->events.count; i++) {
		if (i > first && grouping != GROUP_ALL &&
		    (grouping == GROUP_NONE || events[i]->leader != events[first]->leader))
			break;
		if (builder->candidates[i].placed)
			continue;
		out_printf(&name, "%s%s", i > first ? ", " : "", events[i]->name);
		TRY(VEC_PUSH(&builder->members,
			     (struct view_member){.event = i, .label = events[i]->name}));
	}
	out_text(&name, " }");
	TRY(out_flush(&name));
	if (builder->members.count == 1)
		return add_view(builder, (struct event_view){.kind = VIEW_SINGLE,
							     .name = events[first]->name});
	return add_view(builder, (struct event_view){.kind = VIEW_GROUP,
						     .name = arena_string(&builder->result->arena,
									  out_string(&name))});
}

static int compare_views(const void *left, const void *right)
{
	const struct event_view *a = left, *b = right;

	return a->mergeable != b->mergeable ? b->mergeable - a->mergeable
					    : COMPARE(a->members[0].event, b->members[0].event);
}

static bool has_recorded_group(const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		if ((*event)->leader != (*event)->index)
			return true;
	return false;
}

static struct tacho_error *build(struct view_builder *builder, enum hybrid_merge merge,
				 enum grouping grouping, const struct notes *notes)
{
	size_t count = builder->info->events.count;

	TRY_ALLOC(builder->candidates = arena_array(&builder->result->arena, count,
						    sizeof(*builder->candidates)));
	for (size_t i = 0; builder->metrics && i < builder->metrics->event_count; i++)
		builder->candidates[i].placed = builder->metrics->is_auxiliary[i];
	if (merge != MERGE_NEVER)
		TRY(identify_events(builder, notes));
	for (size_t i = 0; i < count; i++)
		if (!builder->candidates[i].placed)
			TRY(merge_from(builder, i, merge));
	if (grouping == GROUP_ALL && has_recorded_group(builder->info))
		grouping = GROUPS_AS_RECORDED;
	for (size_t i = 0; i < count; i++)
		if (!builder->candidates[i].placed)
			TRY(group_from(builder, i, grouping));
	VEC_SORT(&builder->result->views, compare_views);
	return NULL;
}

struct tacho_error *event_views_build(const struct recording_info *info, enum hybrid_merge merge,
				      enum grouping grouping, const struct notes *notes,
				      struct event_views *views)
{
	struct view_builder builder = {.info = info, .result = views};
	struct tacho_error *error = build(&builder, merge, grouping, notes);

	VEC_FREE(&builder.members);
	return error;
}

struct tacho_error *profile_views_build(const struct profile *profile, enum hybrid_merge merge,
					enum grouping grouping, const struct notes *notes,
					struct event_views *views)
{
	struct view_builder builder = {.info = profile->stream->info,
				       .metrics = grouping == GROUP_ALL ? NULL : profile->metrics,
				       .result = views};
	struct tacho_error *error = build(&builder, merge, grouping, notes);

	VEC_FREE(&builder.members);
	return error;
}

void event_views_free(struct event_views *views)
{
	VEC_FREE(&views->views);
	arena_free(&views->arena);
}

int view_member_of(const struct event_view *view, size_t event)
{
	for (size_t i = 0; i < view->member_count; i++)
		if (view->members[i].event == event)
			return (int)i;
	return -1;
}

double view_measure(const struct event_view *view, const struct profile *profile, size_t member,
		    const struct totals *totals)
{
	if (view->kind == VIEW_BY_TIME)
		return (double)totals->samples *
		       profile_sample_time(profile, view->members[member].event);
	return view->kind == VIEW_GROUP && member ? 0 : (double)totals->period;
}

struct totals view_totals(const struct event_view *view, const struct profile *profile)
{
	struct totals sum = {0};

	for (size_t i = 0; i < view->member_count; i++) {
		struct totals part = profile_event_totals(profile, view->members[i].event);

		totals_add(&sum, &part);
	}
	return sum;
}

const char *view_explanation(const struct event_view *view)
{
	if (view->kind == VIEW_BY_TIME)
		return "Ordered by estimated CPU time, since this event's counts do not compare "
		       "across core types; each type's column is a share of its own count.";
	if (view->kind != VIEW_SUMMED)
		return NULL;
	if (view->mergeable)
		return "Merged across core types; each type's column is its part of the total.";
	return "Caveat: summed across core types as asked, though the same work counts differently "
	       "on each, so code that ran on the slower type looks worse.";
}
