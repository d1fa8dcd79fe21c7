/* Worker threads. */
#pragma once

#include "base/common.h"

#include <pthread.h>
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
