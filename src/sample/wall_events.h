/* The events that --wall adds to those that were asked for. */
#pragma once

#include "sample/sampler.h"

/* Appends those that this user may open; switch records need no rights. */
MUST_CHECK struct tacho_error *wall_events_add(const struct sampler_setup *setup);
enum event_purpose wall_event_purpose(const struct event *event);
/* For a recording, which has only the names. */
bool is_wall_event_name(const char *name);
