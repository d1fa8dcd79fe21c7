/* A second thread that does one job at a time while the caller goes on. */
#pragma once

#include <pthread.h>

#include "base/error.h"

typedef struct tacho_error *worker_job(void *context);

/* All zeros is an idle one. Its thread starts on first need. */
struct worker {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	worker_job *job; /* NULL when idle */
	void *context;
	struct tacho_error *failure;
	bool started, ends, job_is_taken;
};

/* The worker must be idle. Without a second CPU or a thread, the job is done at once. */
void worker_begin(struct worker *worker, worker_job *job, void *context);
/* Waits until it is idle, or does a job that it has not begun, and returns the last job's error. */
MUST_CHECK struct tacho_error *worker_wait(struct worker *worker);
void worker_free(struct worker *worker);
