/* Turns what a machine of the other byte order wrote into this one's, in place. */
#pragma once

#include "perfdata/format/record.h"

void swap_header(struct perf_event_header *header);
void swap_attr(struct event_attr *attr);

/*
 * Swaps the body of a record whose header is swapped already. Tracepoint data, stack copies, and
 * the attribute, event type, feature and build ID records stay as they are: their readers swap as
 * they go.
 */
void swap_record(const struct recording_info *info, struct perf_event_header *header);
