/* CPU time as the scheduler accounts it, for the user_time and system_time events. */
#pragma once

#include "count/target.h"

#include <sys/time.h>

/* Nanoseconds since some fixed moment; only differences mean anything. */
void target_cpu_time(const struct target *target, uint64_t *user, uint64_t *system);

static inline uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}
