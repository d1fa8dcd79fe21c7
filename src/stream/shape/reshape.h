/* What the user asked to be done to each sample's stack before it is counted. */
#pragma once

#include "stream/frames.h"

#include <regex.h>

struct resolved_sample;
struct stream;

/* All zeros changes nothing. The patterns are extended regular expressions. */
struct reshape_options {
	const char *ignored_callees, *parent;
	bool needs_parent; /* a sample without one is hidden */
	bool adds_branches, stitches_branches;
};

struct function_pattern {
	regex_t regex;
	bool is_compiled;
	VEC(uint8_t) verdicts; /* by function: an enum choice */
};

/* All zeros is one that is not started. */
struct reshaper {
	bool is_active;
	struct function_pattern ignored_callees, parent;
	u32_vec stack;
	u64_vec addresses, positions;
};

static inline bool reshape_needs_stacks(const struct reshape_options *options)
{
	return options->ignored_callees || options->parent || options->needs_parent ||
	       options->adds_branches;
}

MUST_CHECK struct tacho_error *reshaper_start(struct stream *stream);
MUST_CHECK struct tacho_error *reshape_sample(struct stream *stream,
					      struct resolved_sample *resolved);
/* The innermost frame that the pattern of parents matches, or NO_FRAME. */
MUST_CHECK struct tacho_error *find_parent(struct stream *stream,
					   const struct resolved_sample *resolved, uint32_t *frame);
void reshaper_free(struct reshaper *reshaper);
