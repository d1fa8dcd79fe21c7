/* capstone does not check its own allocations, so it gets an allocator that never returns NULL. */
#pragma once

#include "base/arena.h"

#include <capstone/capstone.h>

/* For CS_OPT_MEM. It works only inside with_capstone_memory. */
extern const cs_opt_mem capstone_allocator;

/*
 * Runs a job, then frees all that capstone allocated in it. A failed allocation abandons the job,
 * so it must own nothing else while it is in capstone.
 */
MUST_CHECK struct tacho_error *with_capstone_memory(struct tacho_error *(*job)(void *context),
						    void *context);
