/* The text of an annotation's source lines. */
#pragma once

#include "analysis/annotate/annotation.h"

#define SOURCE_FILE_LIMIT (64 * MIB)

/* Reads each file once. One that is missing, or newer than the program, becomes the caveat. */
MUST_CHECK struct tacho_error *annotation_read_sources(struct annotation *annotation,
						       const struct annotation_options *options);
