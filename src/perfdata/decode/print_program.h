/* A tracepoint's print format, compiled from the tree that libtraceevent would walk for each
 * sample. */
#pragma once

#include "perfdata/decode/tracepoints.h"

/* Leaves format->program NULL if the format has a part that only the library prints. */
MUST_CHECK struct tacho_error *print_program_compile(struct tracepoint_format *format,
						     struct arena *arena);
/* False where the library, which checks nothing, would divide by zero or read out of bounds. */
bool print_by_library_is_safe(const struct tracepoint_format *format, const struct sample *sample);
/* What lies outside the sample reads as 0 or as nothing. Nothing is escaped. */
void print_program_run(const struct print_program *piece, const struct sample *sample,
		       const struct address_namer *namer, struct out *out);
