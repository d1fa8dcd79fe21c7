#include "profile/live.h"

#include "perfdata/read/order.h"

/* Records wait for the next update up to this, which stack copies reach many times a second. */
#define WAITING_LIMIT (4 * MIB)

#define SWAP(a, b)                                  \
	do {                                        \
		char held_[sizeof(a)];              \
		memcpy(held_, &(a), sizeof(held_)); \
		memcpy(&(a), &(b), sizeof(held_));  \
		memcpy(&(b), held_, sizeof(held_)); \
	} while (0)

struct tacho_error *live_profile_open(struct live_profile *live, const struct sampler_setup *setup,
				      const struct stream_options *options)
{
	TRY(sampler_open(setup, &live->info, &live->sampler));
	return stream_open_live(&live->info, options, &live->stream);
}

void live_profile_close(struct live_profile *live)
{
	profile_destroy(live->profile);
	interner_free(&live->fresh_keys);
	VEC_FREE(&live->fresh_totals);
	VEC_FREE(&live->fresh_event_totals);
	stream_close(live->stream);
	sampler_close(live->sampler);
	recording_info_free(&live->info);
}

static struct tacho_error *keep(void *context, const struct record *record)
{
	struct live_profile *live = context;

	if (!record->event && !record_describes_interpreter(record->header))
		return NULL;
	live->waiting_bytes += record->header->size;
	return stream_add(live->stream, record);
}

static struct tacho_error *take_sample(void *context, const struct stream_event *event)
{
	struct live_profile *live = context;

	live->received++;
	return live->discards ? NULL : profile_queue(live->profile, event->resolved);
}

/* After a second pass, no ring can still hold what came before the records of the first. */
static struct tacho_error *take_in(struct live_profile *live)
{
	for (int pass = 0; pass < 2; pass++) {
		TRY(sampler_read(live->sampler,
				 &(struct record_sink){.add = keep, .context = live}));
		stream_end_round(live->stream, false);
		TRY(stream_run(live->stream,
			       &(struct analysis){.context = live, .on_event = take_sample}));
	}
	live->waiting_bytes = 0;
	return profile_flush(live->profile);
}

static void swap_counts(struct live_profile *live)
{
	struct profile *profile = live->profile;

	SWAP(profile->buckets.keys, live->fresh_keys);
	SWAP(profile->buckets.totals, live->fresh_totals);
	for (size_t i = 0; i < profile->events.count; i++)
		SWAP(profile->events.items[i].totals, live->fresh_event_totals.items[i]);
}

static struct tacho_error *take_in_apart(struct live_profile *live)
{
	TRY(VEC_EXTEND_TO(&live->fresh_event_totals, live->info.events.count));
	swap_counts(live);
	TRY(take_in(live));
	swap_counts(live);
	return NULL;
}

static struct tacho_error *add_fresh_counts(struct live_profile *live)
{
	struct profile *profile = live->profile;

	for (size_t i = 0; i < live->fresh_totals.count; i++) {
		const struct interned *key = &live->fresh_keys.keys.items[i];
		uint64_t *room =
			bucket_store_reserve(&profile->buckets, key->size / sizeof(*room) + 1);

		TRY_ALLOC(room);
		memcpy(room, key->bytes, key->size);
		TRY(bucket_store_add(&profile->buckets, key->size, live->fresh_totals.items[i]));
	}
	for (size_t i = 0; i < MIN(profile->events.count, live->fresh_event_totals.count); i++)
		totals_add(&profile->events.items[i].totals, &live->fresh_event_totals.items[i]);
	interner_free(&live->fresh_keys);
	live->fresh_totals.count = live->fresh_event_totals.count = 0;
	return NULL;
}

struct tacho_error *live_profile_start(struct live_profile *live, struct stream_needs needs,
				       const struct profile_options *profile)
{
	TRY(stream_start(live->stream, needs));
	TRY(profile_create(live->stream, profile, &live->profile));
	TRY(sampler_synthesize(live->sampler, &(struct record_sink){.add = keep, .context = live}));
	TRY(take_in(live));
	return sampler_enable(live->sampler, NULL, true);
}

struct tacho_error *live_profile_wait(struct live_profile *live, struct pollfd *fds, size_t count,
				      int timeout_ms)
{
	TRY(sampler_wait(live->sampler, fds, count, timeout_ms));
	TRY(sampler_read(live->sampler, &(struct record_sink){.add = keep, .context = live}));
	return live->waiting_bytes > WAITING_LIMIT ? take_in_apart(live) : NULL;
}

struct tacho_error *live_profile_update(struct live_profile *live, double decay)
{
	TRY(sampler_settle_losses(live->sampler,
				  &(struct record_sink){.add = keep, .context = live}));
	if (!live->discards)
		TRY(profile_decay(live->profile, decay));
	TRY(add_fresh_counts(live));
	return take_in(live);
}
