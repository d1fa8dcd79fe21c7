/* The ranges of --time: seconds, shares, durations before the end, and times of day. */
#pragma once

#include "perfdata/format/info.h"

struct time_range {
	uint64_t start, end;
};

typedef VEC(struct time_range) time_range_vec;

enum time_form {
	TIME_SECONDS = 1 << 0,
	TIME_SHARE = 1 << 1,
	TIME_BEFORE_END = 1 << 2,
	TIME_OF_DAY = 1 << 3, /* with no date, so that the end tells the day */
	TIME_DATE = 1 << 4,
};

/* Those that the text seems to use, as bits. */
unsigned time_forms(const char *text);
/* Appends the ranges, on the clock of the info's samples. */
MUST_CHECK struct tacho_error *
time_ranges_parse(const char *text, const struct recording_info *info, time_range_vec *ranges);

enum { WALL_TIME_SIZE = 32 };
/* In the local zone, as --time takes it. */
const char *wall_time_text(uint64_t wall_ns, char text[WALL_TIME_SIZE]);
