/* A recording's description: its header and its events' attributes. */
#pragma once

#include "base/out.h"
#include "perfdata/read/reader.h"

/* As --header prints it. `whole` adds the topology. */
void print_recording_header(struct out *out, struct reader *reader, bool whole);

/* The fields that are set, as ", name" `assign` "value" each. */
void print_attr(struct out *out, const struct event_attr *attr, const char *assign);
