/* What relay and parallel_for share. Nothing else starts a thread. */
#pragma once

#include "base/common.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* Starts a thread that takes no signals, which stay the program's. False if it cannot. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(thread, NULL, run, argument) == 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

/* TACHO_THREADS stands in for their number. */
static inline size_t usable_cpus(void)
{
	const char *setting = getenv("TACHO_THREADS");
	long wanted = setting ? strtol(setting, NULL, 10) : 0;
	cpu_set_t cpus;

	if (wanted > 0)
		return (size_t)MIN(wanted, CPU_SETSIZE);

	/* It fails only where there are more than the set holds. */
	return sched_getaffinity(0, sizeof(cpus), &cpus) < 0 ? CPU_SETSIZE
							     : (size_t)CPU_COUNT(&cpus);
}
