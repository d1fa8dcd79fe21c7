/* How much CPU time one sample of an event stands for. */
#pragma once

#include "perfdata/record.h"

/* All zeros is a fresh one. */
struct pace {
	struct pace_state *state;
};

/* Only hybrid recordings are weighed by time, and a frequency gives the time by itself. */
static inline bool pace_is_needed(const struct recording_info *info,
				  const struct recorded_event *event)
{
	return !event->attr.freq && info->events.count > 1 &&
	       event->attr.type != PERF_TYPE_TRACEPOINT && event->attr.type != PERF_TYPE_SOFTWARE;
}

MUST_CHECK struct tacho_error *pace_add(struct pace *pace, const struct sample *sample);

/* In nanoseconds: the inverse of the frequency, or else the median gap between a thread's samples.
 */
double pace_sample_time(const struct pace *pace, const struct recorded_event *event);
void pace_free(struct pace *pace);
