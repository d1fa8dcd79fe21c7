/* Reads several recordings of the same events one after another, as one, on one clock. */
#pragma once

#include "perfdata/read/parts.h"

struct series;

/* Fills the info from the newest part, and from the others what they add. */
MUST_CHECK struct tacho_error *series_open(const char *path, const struct reader_options *options,
					   struct recording_info *info,
					   struct reader_progress *progress,
					   struct series **series);
MUST_CHECK struct tacho_error *series_next(struct series *series, struct record *record);
void series_close(struct series *series);
DEFINE_AUTO(struct series, series_close)
