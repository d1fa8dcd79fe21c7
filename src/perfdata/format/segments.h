/* The folder of a flight recorder: recordings that are named by the moment when each began. */
#pragma once

#include "base/error.h"

/* The recorder holds a lock on it. */
#define SEGMENT_LOCK ".lock"

enum { SEGMENT_NAME_SIZE = 32 };

/* In UTC, as "20260301T043100.250Z.data". */
const char *segment_name(uint64_t wall_ns, char name[SEGMENT_NAME_SIZE]);
/* The moment that a name starts with, or 0. Sets *rest, which is "" for a segment itself. */
uint64_t segment_start(const char *name, const char **rest);

bool segments_are_being_written(const char *folder);
