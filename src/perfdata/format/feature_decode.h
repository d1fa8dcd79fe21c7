/* Decoding what describes a recording: attributes, feature sections, and the records like them. */
#pragma once

#include "perfdata/format/cursor.h"
#include "perfdata/format/record.h"

/* Takes `size` bytes. Fields that the writer lacked are zero, and newer ones are dropped. */
struct event_attr decode_attr(struct cursor *cursor, size_t size);

/* Adds the ids that fill the rest of the cursor. */
MUST_CHECK struct tacho_error *
decode_event_ids(struct recording_info *info, struct recorded_event *event, struct cursor *cursor);

/* Names tracepoints from the event types of old recordings, which fill the rest of the cursor. */
MUST_CHECK struct tacho_error *decode_event_types(struct recording_info *info,
						  struct cursor *cursor);

/* `bytes` must lie in the info's arena. An unknown feature is only kept. */
MUST_CHECK struct tacho_error *decode_feature(struct recording_info *info, uint64_t feature,
					      const void *bytes, size_t size);

/* Takes in a tool's record that describes the recording, and ignores any other. */
MUST_CHECK struct tacho_error *decode_description_record(struct recording_info *info,
							 const struct record *record);

/* As "HOSTNAME", or NULL. */
const char *feature_name(uint64_t feature);
