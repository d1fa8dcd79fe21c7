/* The running kernel's code and symbols, laid out as 'perf record --kcore' keeps them. */
#pragma once

#include "base/error.h"

/* Where the recording belongs in the folder. */
#define KERNEL_COPY_RECORDING "data"

/* Makes the folder; a file of that name becomes NAME.old. `proc` is where procfs is. */
MUST_CHECK struct tacho_error *kernel_copy_make(const char *proc, const char *folder);
