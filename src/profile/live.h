/* A profile of what is running now, whose old samples fade. */
#pragma once

#include <poll.h>

#include "profile/profile.h"
#include "sample/sampler.h"

/* All zeros is a closed one. */
struct live_profile {
	struct recording_info info;
	struct sampler *sampler;
	struct stream *stream;
	struct profile *profile;
	size_t waiting_bytes;
	/* Samples that were counted since the last update, apart from those that it will fade. */
	struct interner fresh_keys;
	VEC(struct totals) fresh_totals, fresh_event_totals;
	bool discards;     /* samples are dropped, and the profile stays as it is */
	uint64_t received; /* samples since the start */
};

/* Two steps, so that the needs and the profile's keys can depend on live->stream. */
MUST_CHECK struct tacho_error *live_profile_open(struct live_profile *live,
						 const struct sampler_setup *setup,
						 const struct stream_options *options);
MUST_CHECK struct tacho_error *live_profile_start(struct live_profile *live,
						  struct stream_needs needs,
						  const struct profile_options *profile);
void live_profile_close(struct live_profile *live);

/* Empties the rings until a descriptor is ready or time is up. The profile stays as it is. */
MUST_CHECK struct tacho_error *live_profile_wait(struct live_profile *live, struct pollfd *fds,
						 size_t count, int timeout_ms);
/* Scales the old samples by a factor from 0 to 1, and adds the new ones. */
MUST_CHECK struct tacho_error *live_profile_update(struct live_profile *live, double decay);
