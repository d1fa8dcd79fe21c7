/* Tells the program's own code from the kernel's and from its language's standard library. */
#pragma once

#include "stream/frames.h"

/* A label is a kernel function that /proc named. */
static inline bool function_is_kernel(const struct function *function)
{
	return function->level == 'k' || function->kind == FRAME_LABEL;
}

/* The name of a C++ template begins with the type that it returns. NULL for NULL. */
const char *function_without_type(const char *name);

/* With DETAIL_ADDRESS, it also knows inlined parts of the library by their source files. */
MUST_CHECK struct tacho_error *frame_is_own(struct frames *frames, uint32_t frame, bool *is_own);
