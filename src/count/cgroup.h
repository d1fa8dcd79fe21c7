/* Control groups, as perf_event_open takes them. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* Opens the folder of a cgroup, whose name is relative to the hierarchy's root. */
MUST_CHECK struct tacho_error *cgroup_open(const char *name, int *fd);

/* Appends the name itself, or if it is a regular expression, every cgroup that it matches. */
MUST_CHECK struct tacho_error *cgroup_expand(struct arena *arena, const char *pattern,
					     string_vec *names);
