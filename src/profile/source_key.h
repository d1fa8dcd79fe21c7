/* The values of the keys srcline and srcfile. */
#pragma once

#include "profile/profile.h"

/* A frame's file, or its file and line, as one of the profile's texts. */
MUST_CHECK struct tacho_error *source_text(struct profile *profile, uint32_t frame, bool with_line,
					   uint64_t *value);
/* For people, with the folders that tell the file from its namesakes. */
void format_source(const struct profile *profile, uint64_t value, struct out *out);
