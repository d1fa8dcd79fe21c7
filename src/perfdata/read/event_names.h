#pragma once

#include "perfdata/format/info.h"

/* Names the events that the recording did not, from their attributes and tracepoint formats. */
MUST_CHECK struct tacho_error *name_unnamed_events(struct recording_info *info);
