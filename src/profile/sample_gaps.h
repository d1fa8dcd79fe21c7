/* How much CPU time one sample of an event stands for. */
#pragma once

#include "perfdata/format/record.h"

/* All zeros is a fresh one. */
struct sample_gaps {
	struct gap_histogram *state;
};

/* Only hybrid recordings are weighed by time, and a frequency gives the time by itself. */
static inline bool sample_gaps_are_needed(const struct recording_info *info,
					  const struct recorded_event *event)
{
	return !event->attr.freq && info->events.count > 1 &&
	       event->attr.type != PERF_TYPE_TRACEPOINT && event->attr.type != PERF_TYPE_SOFTWARE;
}

MUST_CHECK struct tacho_error *sample_gaps_add(struct sample_gaps *gaps,
					       const struct sample *sample);

/* In nanoseconds: the inverse of the frequency, or else the median gap between a thread's samples.
 */
double sample_gaps_time(const struct sample_gaps *gaps, const struct recorded_event *event);
void sample_gaps_free(struct sample_gaps *gaps);
