/* A recording's samples as JSON. Both read the stream to its end, or until the output fails. */
#pragma once

#include "base/out.h"
#include "stream/stream.h"

/* An object on a line for each sample. */
MUST_CHECK struct tacho_error *print_sample_lines(struct out *out, struct stream *stream,
						  bool with_stacks);
/* The document of 'perf data convert --to-json'. */
MUST_CHECK struct tacho_error *print_perf_json(struct out *out, struct stream *stream);
