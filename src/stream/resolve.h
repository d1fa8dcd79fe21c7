/* The stream's step from a sample to its thread and frames. */
#pragma once

#include "stream/stream.h"

/* Fills stream->resolved. */
MUST_CHECK struct tacho_error *stream_resolve(struct stream *stream, const struct sample *sample);
