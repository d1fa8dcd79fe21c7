/* A profile that keeps growing while it is shown. */
#pragma once

#include "base/error.h"

#include <poll.h>

/* The display changes `zeroes` and the fields after it. */
struct live_source {
	void *context;
	/* Takes samples in until a descriptor is ready or the time is up. */
	struct tacho_error *(*wait)(void *context, struct pollfd *fds, size_t count,
				    int timeout_ms);
	/* Lets old samples decay, and sets the next three fields. */
	struct tacho_error *(*update)(void *context);
	/* Sets `status` again. */
	void (*describe)(void *context);
	uint64_t next_update; /* on clock_now() */
	const char *status;   /* one line, with the lost samples */
	bool ended;           /* nothing is left to sample */
	bool zeroes, frozen, hides_kernel, hides_user;
};
