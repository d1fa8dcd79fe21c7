#include "base/worker.h"

#include <sched.h>

#include "base/thread.h"

/* With the lock held. */
static void do_job(struct worker *worker)
{
	worker->job_is_taken = true;
	pthread_mutex_unlock(&worker->lock);
	worker->failure = worker->job(worker->context);
	pthread_mutex_lock(&worker->lock);
	worker->job = NULL;
	worker->job_is_taken = false;
}

static void *run(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (worker->job || !worker->ends) {
		if (!worker->job || worker->job_is_taken) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		do_job(worker);
		pthread_cond_signal(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

static bool has_second_cpu(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) < 0 || CPU_COUNT(&cpus) > 1;
}

void worker_begin(struct worker *worker, worker_job *job, void *context)
{
	if (!worker->started && has_second_cpu()) {
		pthread_mutex_init(&worker->lock, NULL);
		pthread_cond_init(&worker->changed, NULL);
		worker->started = thread_start(&worker->thread, run, worker);
	}
	if (!worker->started) {
		worker->failure = job(context);
		return;
	}
	pthread_mutex_lock(&worker->lock);
	worker->job = job;
	worker->context = context;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
}

struct tacho_error *worker_wait(struct worker *worker)
{
	if (worker->started) {
		pthread_mutex_lock(&worker->lock);
		/* On a busy machine, the worker may take longer to wake than the job takes. */
		if (worker->job && !worker->job_is_taken)
			do_job(worker);
		while (worker->job)
			pthread_cond_wait(&worker->changed, &worker->lock);
		pthread_mutex_unlock(&worker->lock);
	}
	return TAKE(worker->failure);
}

void worker_free(struct worker *worker)
{
	tacho_error_free(worker_wait(worker));
	if (!worker->started)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->ends = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
	pthread_join(worker->thread, NULL);
	*worker = (struct worker){0};
}
