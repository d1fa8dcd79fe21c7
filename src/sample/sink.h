#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"

/* Takes identified records, which last until `add` returns. */
struct record_sink {
	struct tacho_error *(*add)(void *context, const struct record *record);
	void *context;
};

/* Hands over the records in a memory buffer, none of which has a payload, and empties it. */
MUST_CHECK struct tacho_error *sink_take(const struct record_sink *sink,
					 const struct recording_info *info, struct out *records);
