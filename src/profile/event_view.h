/* Which events share a table: a group's members, or the same event on every core type. */
#pragma once

#include "profile/profile.h"

enum view_kind {
	VIEW_SINGLE,
	VIEW_GROUP,   /* side by side; rows are ordered by the first */
	VIEW_SUMMED,  /* core types whose periods are added up */
	VIEW_BY_TIME, /* core types whose periods must not be; the whole is estimated CPU time */
};

struct view_member {
	size_t event;      /* the recording's index */
	const char *label; /* its core PMU if merged, else its name */
};

struct event_view {
	enum view_kind kind;
	const char *name;
	bool mergeable; /* false for VIEW_SUMMED when the user forced the sum */
	const struct view_member *members;
	size_t member_count;
};

enum hybrid_merge { MERGE_WHERE_SOUND, MERGE_ALWAYS, MERGE_NEVER };
enum grouping { GROUPS_AS_RECORDED, GROUP_ALL, GROUP_NONE };

/* All zeros is an empty list. Mergeable events come first; each event is in one view. */
struct event_views {
	VEC(struct event_view) views;
	struct arena arena;
};

MUST_CHECK struct tacho_error *event_views_build(const struct recording_info *info,
						 enum hybrid_merge merge, enum grouping grouping,
						 const struct notes *notes,
						 struct event_views *views);
/* The same, but without the events that were sampled only for the profile's metrics. */
MUST_CHECK struct tacho_error *profile_views_build(const struct profile *profile,
						   enum hybrid_merge merge, enum grouping grouping,
						   const struct notes *notes,
						   struct event_views *views);
void event_views_free(struct event_views *views);

static inline bool view_is_merged(const struct event_view *view)
{
	return view->kind == VIEW_SUMMED || view->kind == VIEW_BY_TIME;
}

/* The event's place among the members, or -1. */
int view_member_of(const struct event_view *view, size_t event);

/* What a member's totals add to the view's whole: a period, estimated nanoseconds, or nothing. */
double view_measure(const struct event_view *view, const struct profile *profile, size_t member,
		    const struct totals *totals);

/* Of all members together. */
struct totals view_totals(const struct event_view *view, const struct profile *profile);

/* One line on what a merged view's numbers mean, or NULL for another view. */
const char *view_explanation(const struct event_view *view);
