#include "base/relay.h"

#include "base/thread.h"

/* With the lock held. */
static void run_stage(struct relay *relay)
{
	relay->state = RELAY_WORKING;
	pthread_mutex_unlock(&relay->lock);
	relay->failure = relay->stage(relay->context, relay->passed);
	pthread_mutex_lock(&relay->lock);
	relay->state = RELAY_IDLE;
}

static void *serve(void *argument)
{
	struct relay *relay = argument;

	pthread_mutex_lock(&relay->lock);
	while (!relay->ends) {
		if (relay->state != RELAY_PASSED) {
			pthread_cond_wait(&relay->changed, &relay->lock);
			continue;
		}
		run_stage(relay);
		pthread_cond_signal(&relay->changed);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

struct tacho_error *relay_pass(struct relay *relay)
{
	void *filled = relay->held;

	TRY(relay_wait(relay));
	relay->held = relay->passed;
	relay->passed = filled;
	if (!relay->started && (relay->waits_for_disk || usable_cpus() > 1)) {
		pthread_mutex_init(&relay->lock, NULL);
		pthread_cond_init(&relay->changed, NULL);
		relay->started = thread_start(&relay->thread, serve, relay);
		if (relay->started && relay->cpus)
			pthread_setaffinity_np(relay->thread, sizeof(*relay->cpus), relay->cpus);
	}
	if (!relay->started) {
		relay->failure = relay->stage(relay->context, filled);
		return NULL;
	}
	pthread_mutex_lock(&relay->lock);
	relay->state = RELAY_PASSED;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_signal(&relay->changed);
	return NULL;
}

struct tacho_error *relay_wait(struct relay *relay)
{
	if (relay->started) {
		pthread_mutex_lock(&relay->lock);
		/* On a busy machine, the thread may take longer to wake than the batch takes. */
		if (relay->state == RELAY_PASSED)
			run_stage(relay);
		while (relay->state != RELAY_IDLE)
			pthread_cond_wait(&relay->changed, &relay->lock);
		pthread_mutex_unlock(&relay->lock);
	}
	return TAKE(relay->failure);
}

void relay_free(struct relay *relay)
{
	tacho_error_free(relay_wait(relay));
	if (!relay->started)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->ends = true;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_signal(&relay->changed);
	pthread_join(relay->thread, NULL);
	relay->started = relay->ends = false;
}
