/* Waiting for a sampler's rings, reading them, and counting what they lost. */
#include "base/clock.h"
#include "perfdata/write/encode.h"
#include "sample/sampler_state.h"

#include <errno.h>
#include <sys/ioctl.h>

/* A storm of new processes wakes the reader no more often than this. */
#define SIDE_BAND_PAUSE_MS 4

static bool has_live_task(const struct outlet *outlet)
{
	return outlet->kind != RING_OVERWRITTEN && outlet->polled < outlet->fds.count;
}

/* A ring wakes all its descriptors, but one whose task has ended only ever says that. */
static void note_poll_results(struct sampler *sampler)
{
	bool any_live = false;

	for (size_t i = 0; i < sampler->outlets.count; i++) {
		struct outlet *outlet = &sampler->outlets.items[i];
		short happened = sampler->polls.items[i].revents;

		if (happened & POLLIN && outlet->kind == RING_SIDE_BAND)
			sampler->side_band_quiet_until =
				clock_now() + SIDE_BAND_PAUSE_MS * NS_PER_MS;
		while (happened & (POLLHUP | POLLERR | POLLNVAL) &&
		       ++outlet->polled < outlet->fds.count) {
			struct pollfd next = {.fd = outlet->fds.items[outlet->polled]};

			poll(&next, 1, 0);
			happened = next.revents;
		}
		any_live |= has_live_task(outlet);
	}
	sampler->target_ended = !any_live;
}

struct tacho_error *sampler_wait(struct sampler *sampler, struct pollfd *others, size_t other_count,
				 int timeout_ms)
{
	size_t own_count = sampler->outlets.count;
	bool quiet = clock_now() < sampler->side_band_quiet_until;

	TRY(VEC_EXTEND_TO(&sampler->polls, own_count + other_count));
	struct pollfd *polls = sampler->polls.items;
	for (size_t i = 0; i < own_count; i++) {
		const struct outlet *outlet = &sampler->outlets.items[i];
		bool wanted = has_live_task(outlet) && !(quiet && outlet->kind == RING_SIDE_BAND);

		polls[i] = (struct pollfd){wanted ? outlet->fds.items[outlet->polled] : -1, POLLIN};
	}
	for (size_t i = 0; i < other_count; i++)
		polls[own_count + i] = (struct pollfd){others[i].fd, others[i].events};
	if (quiet && (timeout_ms < 0 || timeout_ms > SIDE_BAND_PAUSE_MS))
		timeout_ms = SIDE_BAND_PAUSE_MS;
	if (poll(polls, own_count + other_count, timeout_ms) < 0 && errno != EINTR)
		return error_from_errno(errno, "cannot wait for samples");
	for (size_t i = 0; i < other_count; i++)
		others[i].revents = polls[own_count + i].revents;
	note_poll_results(sampler);
	return NULL;
}

struct ring_reading {
	struct sampler *sampler;
	const struct outlet *outlet;
	const struct record_sink *sink;
	bool aux_stopped;
};

static struct tacho_error *follow_descendants(struct sampler *sampler, const struct record *record)
{
	struct task_record task;

	if (sampler->setup.target->kind == TARGET_CPUS || !record_decode_task(record, &task) ||
	    task.pid != task.tid)
		return NULL;
	if (record->header->type == PERF_RECORD_FORK)
		return map_put(&sampler->descendants, (uint64_t)task.pid, 0);
	map_remove(&sampler->descendants, (uint64_t)task.pid);
	return NULL;
}

static struct tacho_error *take_stock(struct ring_reading *reading, const struct record *record)
{
	struct sampler *sampler = reading->sampler;
	struct sampler_totals *totals = &sampler->totals;
	const uint64_t *words = (const uint64_t *)(record->header + 1);

	switch (record->header->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return follow_descendants(sampler, record);
	case PERF_RECORD_LOST:
		if (reading->outlet->kind == RING_SIDE_BAND) {
			totals->lost_side_band += words[1];
		} else {
			totals->lost_samples += words[1];
			sampler->lost_in_rings += words[1];
		}
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->lost_samples += words[0];
		sampler->lost_in_hardware += words[0];
		break;
	case PERF_RECORD_THROTTLE:
		totals->throttles++;
		break;
	case PERF_RECORD_AUX:
		if (words[2] & PERF_AUX_FLAG_TRUNCATED) {
			totals->truncated_aux++;
			reading->aux_stopped = true;
		}
		break;
	default:
		break;
	}
	return NULL;
}

static struct tacho_error *pass_on(void *context, const struct perf_event_header *header)
{
	struct ring_reading *reading = context;
	struct record record;

	if (!record_identify(reading->sampler->info, header, &record))
		return NULL;
	if (header->type != PERF_RECORD_SAMPLE)
		TRY(take_stock(reading, &record));
	return reading->sink->add(reading->sink->context, &record);
}

/* The kernel stops an event whose AUX area is full. */
static void restart_aux_events(const struct sampler *sampler)
{
	VEC_FOREACH(channel, &sampler->channels)
		if (channel->plan.has_aux_area && !channel->is_stopped)
			VEC_FOREACH(fd, &channel->fds)
				ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct tacho_error *sampler_read(struct sampler *sampler, const struct record_sink *sink)
{
	struct ring_reading reading = {.sampler = sampler, .sink = sink};
	struct ring_visitor visitor = {
		.visit = pass_on, .context = &reading, .scratch = sampler->scratch};

	VEC_FOREACH(outlet, &sampler->outlets) {
		reading.outlet = outlet;
		if (outlet->kind != RING_OVERWRITTEN)
			TRY(ring_read(&outlet->ring, &visitor));
		if (outlet->ring.aux)
			TRY(sampler_read_aux(sampler, outlet, sink));
	}
	if (reading.aux_stopped)
		restart_aux_events(sampler);
	return NULL;
}

struct tacho_error *sampler_snapshot(struct sampler *sampler, const struct record_sink *sink)
{
	struct ring_reading reading = {.sampler = sampler, .sink = sink};
	struct ring_visitor visitor = {
		.visit = pass_on, .context = &reading, .scratch = sampler->scratch};

	VEC_FOREACH(outlet, &sampler->outlets) {
		if (outlet->kind != RING_OVERWRITTEN)
			continue;
		reading.outlet = outlet;
		if (ioctl(outlet->fds.items[0], PERF_EVENT_IOC_PAUSE_OUTPUT, 1) < 0)
			return error_from_errno(errno, "cannot pause a ring buffer");
		struct tacho_error *error = ring_snapshot(&outlet->ring, &visitor);
		ioctl(outlet->fds.items[0], PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
		TRY(error);
	}
	return NULL;
}

/* The kernel's own count of the channel's lost records. False if it keeps none. */
static bool read_lost(struct sampler *sampler, const struct channel *channel, uint64_t *lost)
{
	uint64_t format = channel->event->attr.read_format, *words = sampler->scratch;
	size_t index = (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			  PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST));
	const struct event *event = channel->event;

	*lost = 0;
	if (!(format & PERF_FORMAT_LOST))
		return false;
	/* Reading a member of such a group gives the leader's numbers. */
	if (format & PERF_FORMAT_GROUP && !event->attr.sample_period)
		return true;
	VEC_FOREACH(fd, &channel->fds)
		if (read(*fd, words, sizeof(sampler->scratch)) > (ssize_t)(index * sizeof(*words)))
			*lost += words[index];
	return true;
}

static void encode_loss(struct out *out, uint32_t type, const struct recorded_event *event,
			uint64_t count)
{
	struct sample origin = {
		.pid = -1, .tid = -1, .id = event->ids.count ? event->ids.items[0] : 0};
	size_t start = encode_begin(out, type, 0);

	if (type == PERF_RECORD_LOST)
		encode_u64(out, origin.id);
	encode_u64(out, count);
	encode_sample_id(out, &event->attr, &origin);
	encode_end(out, start);
}

struct tacho_error *sampler_settle_losses(struct sampler *sampler, const struct record_sink *sink)
{
	uint64_t by_role[CHANNEL_SIDE_BAND + 1] = {0}, lost;
	const struct channel *first = sampler->channels.items;

	VEC_FOREACH(channel, &sampler->channels) {
		if (!read_lost(sampler, channel, &lost))
			return sink_take(sink, sampler->info, &sampler->built);
		if (channel->role == CHANNEL_SAMPLES && lost > channel->lost)
			encode_loss(&sampler->built, PERF_RECORD_LOST_SAMPLES, channel->recorded,
				    lost - channel->lost);
		channel->lost = lost;
		by_role[channel->role] += lost;
	}
	sampler->totals.lost_samples = by_role[CHANNEL_SAMPLES] + sampler->lost_in_hardware;
	sampler->totals.lost_side_band = by_role[CHANNEL_SWITCHES] + by_role[CHANNEL_SIDE_BAND];
	/* A ring reports a loss along with its next record, and after the end there is none. */
	lost = by_role[CHANNEL_SAMPLES] + by_role[CHANNEL_SWITCHES];
	if (first->is_stopped && lost > sampler->lost_in_rings) {
		encode_loss(&sampler->built, PERF_RECORD_LOST, first->recorded,
			    lost - sampler->lost_in_rings);
		sampler->lost_in_rings = lost;
	}
	return sink_take(sink, sampler->info, &sampler->built);
}
