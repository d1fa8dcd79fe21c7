/* A recording's description: its header, its events' attributes and its record counts. */
#pragma once

#include "base/out.h"
#include "perfdata/read/reader.h"

/* As --header prints it. `whole` adds the topology. */
void print_recording_header(struct out *out, struct reader *reader, bool whole);

/* The fields that are set, as ", name" `assign` "value" each. */
void print_attr(struct out *out, const struct event_attr *attr, const char *assign);

/* Reads the rest of the recording, and prints how many records of each type it has. */
MUST_CHECK struct tacho_error *print_record_counts(struct out *out, struct reader *reader);
