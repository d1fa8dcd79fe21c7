/* The names that people see for functions, where those differ from the symbols' own. */
#pragma once

#include "stream/frames.h"

/* Whether a JIT map or jitdump names it. */
static inline bool function_is_generated(const struct function *function)
{
	return function->kind == FRAME_ADDRESS && function->symbol && function->image &&
	       function->image->key.kind == OBJECT_JIT;
}

/*
 * Sets function->name, which holds its symbol's, to the one in its language, if frames has names
 * for people. Functions of one image that come out with *key equal and not 0 are tiers of one.
 */
MUST_CHECK struct tacho_error *spell_function(struct frames *frames, struct function *function,
					      uint64_t *key);

/* Numbers an inlined function's name in frames->names. For people, a lambda's has its place. */
MUST_CHECK struct tacho_error *spell_inlined(struct frames *frames,
					     const struct source_frame *source, uint32_t *name);

/* The object's name, but without the process ID where runs are compared. */
const char *spell_object(const struct frames *frames, const struct function *function,
			 const char *dso);

/* Where a generated function starts, if its name says that. */
MUST_CHECK struct tacho_error *spell_source(struct frames *frames, const struct function *function,
					    struct source_frame *source);

/* Sets what follows from a new function's names: whether it is hidden, and its short name. */
MUST_CHECK struct tacho_error *settle_names(struct frames *frames, const char *dso,
					    struct function *function);
