/* A tracepoint's field as a sort key. */
#pragma once

#include "base/nearest.h"
#include "profile/sort_key.h"

/*
 * For FIELD, or EVENT.FIELD with a part of the event's name. The key lives as long as the stream.
 * It is NULL if no event has the field, and then `nearest` has been offered those that there are.
 */
MUST_CHECK struct tacho_error *field_key_find(struct stream *stream, const char *name,
					      struct nearest *nearest, const struct sort_key **key);
