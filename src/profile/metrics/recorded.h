/* The metrics of a recording: those that it stores, or the catalog's, bound to the events it has.
 */
#pragma once

#include "profile/metrics/bound.h"

/* All zeros asks for the stored ones. */
struct metric_choice {
	const char *names; /* of metrics and groups, with commas between, or "none"; may be NULL */
	string_vec metric_files, defines;
	bool is_wish; /* those that the recording lacks events for are left out, silently */
};

void metric_choice_free(struct metric_choice *choice);

/* The list stays empty where none are stored or named. Damaged stored ones give only a note. */
MUST_CHECK struct tacho_error *recording_metrics(const struct recording_info *info,
						 const struct metric_choice *choice,
						 const struct notes *notes,
						 struct bound_metrics *metrics);

/* Whether the event was counted on that core type, or on none in particular. */
bool recorded_event_suits(const struct recording_info *info, const struct recorded_event *event,
			  const char *core_type);
