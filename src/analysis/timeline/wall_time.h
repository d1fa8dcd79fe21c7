/* Every thread's whole life as stacks and states, for pictures of wall time. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "analysis/why/chronicle.h"

#define WALL_EVENT "wall"

/* All zeros is an empty one. */
struct wall_time {
	struct why why;
	struct chronicle chronicle;
	struct filter filter;
};

/* Whether it was made by --wall or by 'why'. */
bool recording_is_of_wall_time(const struct recording_info *info);

/* Reads the whole stream. Its filter applies to what the functions below give. */
MUST_CHECK struct tacho_error *wall_time_read(struct wall_time *wall, struct stream *stream);
void wall_time_free(struct wall_time *wall);

bool wall_time_shows(const struct wall_time *wall, size_t thread);
/* As "blocked: lock" or "waiting for a CPU". It lives as long as the wall time. */
MUST_CHECK struct tacho_error *wall_time_state(struct wall_time *wall,
					       const struct stretch *stretch, const char **text);
/* A thread's name, or "a timer" and the like. NULL if the waker is unknown. */
const char *wall_time_waker(const struct wall_time *wall, struct waker waker);
/* Without the frames of the switch or the wake-up itself. */
const uint32_t *wall_time_stack(const struct wall_time *wall, uint32_t stack, size_t *depth);

/*
 * Adds samples of the recording's first event, whose periods add up to each thread's time. A wait's
 * stack ends in its state, and with `wakers` goes on down through its waker's.
 */
MUST_CHECK struct tacho_error *wall_time_fill(struct wall_time *wall, bool wakers,
					      struct timeline *timeline);
