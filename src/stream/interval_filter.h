/*
 * The user's filter, for an analysis of intervals. It must see every event, since what begins or
 * ends outside a range of time, or on another CPU or thread, can still lie partly inside.
 */
#pragma once

#include "stream/stream.h"

/* Takes the filter from a stream that has not started, which then hides only functions. */
MUST_CHECK struct tacho_error *interval_filter_take(struct stream *stream, struct filter *filter);

/* Whether any of [start, end] is within the filter's times, and how much of it. */
static inline bool interval_filter_clip(const struct filter *filter, uint64_t start, uint64_t end,
					uint64_t *inside)
{
	bool touches = !filter->times.count;

	*inside = touches ? end - start : 0;
	VEC_FOREACH(range, &filter->times) {
		uint64_t from = MAX(start, range->start), to = MIN(end, range->end);

		if (from > to)
			continue;
		touches = true;
		*inside += to - from;
		start = to;
	}
	return touches;
}

/* The first part of [start, end) that is within them, if there is one. */
static inline bool interval_filter_next(const struct filter *filter, uint64_t start, uint64_t end,
					struct time_range *part)
{
	*part = (struct time_range){.start = start, .end = end};
	VEC_FOREACH(range, &filter->times) {
		*part = (struct time_range){.start = MAX(start, range->start),
					    .end = MIN(end, range->end)};
		if (part->start < part->end)
			break;
	}
	return part->start < part->end;
}

static inline bool interval_filter_has_cpu(const struct filter *filter, int cpu)
{
	VEC_FOREACH(wanted, &filter->cpus)
		if (*wanted == cpu)
			return true;
	return !filter->cpus.count;
}

static inline bool interval_filter_has_thread(const struct filter *filter, int32_t pid, int32_t tid,
					      const char *comm)
{
	return !filter_has_threads(filter) ||
	       filter_accepts_thread(filter, &(struct sample){.pid = pid, .tid = tid}, comm);
}
