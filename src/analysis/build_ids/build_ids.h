/* The build IDs of a recording's objects, whether its header or its records give them. */
#pragma once

#include "stream/stream.h"

typedef VEC(struct recorded_build_id) build_id_vec;

/* Takes a stream that has not started. The paths live as long as it does. */
MUST_CHECK struct tacho_error *list_build_ids(struct stream *stream, bool only_hit,
					      build_id_vec *ids);
