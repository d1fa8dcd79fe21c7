/* Events that are not recorded, and whose hits start a new file. */
#pragma once

#include "sample/sampler.h"

/* How soon a hit is noticed. */
enum { TRIGGER_PERIOD_MS = 10 };

/* All zeros is none. It must not move once it is open. */
struct trigger {
	struct event_list events;
	struct sampling_options options;
	struct sampler_setup setup;
	struct recording_info info;
	struct sampler *sampler;
};

/* Watches the target of the recorder's setup, whose command is still held. */
MUST_CHECK struct tacho_error *trigger_open(struct trigger *trigger, struct event_names *names,
					    const char *events,
					    const struct sampler_setup *recorded);
/* Whether there was a hit since the last call. */
MUST_CHECK struct tacho_error *trigger_take(struct trigger *trigger, bool *was_hit);
void trigger_close(struct trigger *trigger);
