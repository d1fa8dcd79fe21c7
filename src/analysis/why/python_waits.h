/* What a stack with Python's frames says about its wait. */
#pragma once

#include "analysis/why/stack_meaning.h"

/* Sets the parts of the meaning that user space gives, unless *is_python comes out false. */
MUST_CHECK struct tacho_error *read_python_part(struct stack_meanings *meanings,
						const uint32_t *stack, size_t depth,
						struct stack_meaning *meaning, bool *is_python);
