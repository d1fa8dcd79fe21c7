/*
 * A task that is being forked while inherited events are started or stopped keeps their old state.
 * The kernel may also swap its events with its parent's, and then the whole process does. So each
 * such switch is made again once the forks that were under way have ended.
 */
#pragma once

#include "base/common.h"

#include <time.h>

/* A task that missed the switch can be forking during a repeat, too. */
enum { SWITCH_REPEATS = 3 };

static inline void wait_for_forks(void)
{
	nanosleep(&(struct timespec){.tv_nsec = NS_PER_SECOND / 2000}, NULL);
}
