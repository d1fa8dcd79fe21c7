#include "profile/live.h"

#include "perfdata/read/order.h"

/* Records wait for the next update, so that they are not decayed with the old ones, up to this. */
#define WAITING_LIMIT (32 * MIB)

struct tacho_error *live_profile_open(struct live_profile *live, const struct sampler_setup *setup)
{
	TRY(sampler_open(setup, &live->info, &live->sampler));
	return order_create(&live->info, &live->order);
}

void live_profile_close(struct live_profile *live)
{
	profile_destroy(live->profile);
	resolver_destroy(live->resolver);
	order_destroy(live->order);
	sampler_close(live->sampler);
	recording_info_free(&live->info);
}

static struct tacho_error *keep(void *context, const struct record *record)
{
	struct live_profile *live = context;

	if (!record->event)
		return NULL;
	live->waiting_bytes += record->header->size;
	return order_add(live->order, record);
}

static struct tacho_error *take_in(struct live_profile *live)
{
	const struct resolved_sample *resolved;
	struct record record;

	order_drain(live->order);
	live->waiting_bytes = 0;
	while (order_next(live->order, &record)) {
		live->received += record.header->type == PERF_RECORD_SAMPLE;
		if (live->discards && record.header->type == PERF_RECORD_SAMPLE)
			continue;
		TRY(resolver_add(live->resolver, &record));
		do {
			TRY(resolver_next(live->resolver, &resolved));
			if (resolved)
				TRY(profile_queue(live->profile, resolved));
		} while (resolved);
	}
	return profile_flush(live->profile);
}

struct tacho_error *live_profile_start(struct live_profile *live,
				       const struct resolver_options *resolver,
				       const struct profile_options *profile)
{
	TRY(resolver_create(&live->info, resolver, &live->resolver));
	TRY(profile_create(live->resolver, profile, &live->profile));
	TRY(sampler_synthesize(live->sampler, &(struct record_sink){.add = keep, .context = live}));
	TRY(take_in(live));
	return sampler_enable(live->sampler, NULL, true);
}

struct tacho_error *live_profile_wait(struct live_profile *live, struct pollfd *fds, size_t count,
				      int timeout_ms)
{
	TRY(sampler_wait(live->sampler, fds, count, timeout_ms));
	TRY(sampler_read(live->sampler, &(struct record_sink){.add = keep, .context = live}));
	return live->waiting_bytes > WAITING_LIMIT ? take_in(live) : NULL;
}

struct tacho_error *live_profile_update(struct live_profile *live, double decay)
{
	struct record_sink sink = {.add = keep, .context = live};

	TRY(sampler_read(live->sampler, &sink));
	TRY(sampler_settle_losses(live->sampler, &sink));
	if (!live->discards)
		TRY(profile_decay(live->profile, decay));
	return take_in(live);
}
