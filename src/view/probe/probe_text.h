/* What `probe` and `list sdt` print, in perf's layouts. */
#pragma once

#include "probe/definitions.h"

void print_probe_line(struct out *out, const struct defined_probe *probe, const char *description);
/* As the kernel takes them. */
void print_definitions(struct out *out, const struct probe_plan *plan);

/* The filter is a glob, or with a ! before it the opposite. A NULL program is the running kernel.
 */
MUST_CHECK struct tacho_error *print_functions(struct out *out, struct program *program,
					       const char *filter, bool keep_mangled);
/* `folder`, which may be NULL, holds the sources if they have moved. */
MUST_CHECK struct tacho_error *print_source_lines(struct out *out, struct program *program,
						  const char *place, const char *folder);
MUST_CHECK struct tacho_error *print_variables(struct out *out, struct program *program,
					       const char *place);

enum marker_layout { MARKERS_AS_TEXT, MARKERS_WITH_DETAILS, MARKERS_AS_NAMES, MARKERS_AS_JSON };

/* Each word is a file, or else a pattern. Without a file: those of every process and of the PATH.
 */
MUST_CHECK struct tacho_error *print_markers(struct out *out, char *const *words, size_t count,
					     enum marker_layout layout, const struct notes *notes);
