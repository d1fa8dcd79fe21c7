/* CPython's own support for perf calls the evaluator through generated code with no table. */
#pragma once

#include "unwind/unwind_site.h"

/*
 * Corrects how to leave the code at `pc`, which has called the function at `callee`. On x86-64 such
 * a trampoline takes one word of stack, and before 3.14 makes no frame.
 */
MUST_CHECK struct tacho_error *recognise_trampoline(struct process_table *table,
						    struct address_space *space, uint64_t pc,
						    uint64_t callee, enum unwind_site_kind *kind);
