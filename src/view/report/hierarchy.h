/* A report with a level for each key, whose rows hold those of the next. */
#pragma once

#include "profile/report.h"

/* Under the last level come the call graphs. It reads the report's profile, layout and styles. */
MUST_CHECK struct tacho_error *hierarchy_table(const struct report *report,
					       const struct event_view *view, struct arena *arena,
					       const struct table **table);
