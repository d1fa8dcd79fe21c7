/* Ties the clock of a recording's samples to the wall clock. */
#pragma once

#include "perfdata/format/info.h"

/* Sets the info's clocks, for events with that attribute. If it cannot, they stay as they are. */
void read_clock_pair(const struct event_attr *attr, struct recording_info *info);
