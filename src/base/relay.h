/* A double buffer between two stages: the caller fills one batch while a thread works on the other.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Set the first six fields, and zero the rest. The thread starts on first need. */
struct relay {
	struct tacho_error *(*stage)(void *context, void *batch);
	void *context;
	void *held, *passed; /* the caller's batch, and the stage's; NULL where there is no data */
	bool waits_for_disk; /* so a thread is worth having even with one CPU */
	const cpu_set_t *cpus; /* where the thread runs; NULL: anywhere */

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	enum { RELAY_IDLE, RELAY_PASSED, RELAY_WORKING } state;
	struct tacho_error *failure;
	bool started, ends;
};

/* Waits for the stage, gives it the held batch, and leaves the caller the one that it finished. */
MUST_CHECK struct tacho_error *relay_pass(struct relay *relay);
/* Returns the stage's error, once. */
MUST_CHECK struct tacho_error *relay_wait(struct relay *relay);
void relay_free(struct relay *relay);
