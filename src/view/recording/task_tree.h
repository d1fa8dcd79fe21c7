/* A recording's threads and processes, each under the one that started it. */
#pragma once

#include "stream/stream.h"

MUST_CHECK struct tacho_error *print_task_tree(struct out *out, struct stream *stream,
					       bool with_mappings);
