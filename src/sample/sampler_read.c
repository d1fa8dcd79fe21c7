/* Waiting for a sampler's rings, and reading them. */
#include "base/clock.h"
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
	}
}

struct tacho_error *sampler_wait(struct sampler *sampler, struct pollfd *others, size_t other_count,
				 int timeout_ms)
{
	size_t own_count = sampler->outlets.count;
	bool quiet =
		!sampler->setup.selection.by_owner && clock_now() < sampler->side_band_quiet_until;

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
	struct outlet *outlet;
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
		sampler_suspect_loss(sampler, reading->outlet);
		if (reading->outlet->kind == RING_SIDE_BAND) {
			sampler->losses.announced += words[1];
		} else {
			totals->lost_samples += words[1];
			sampler->losses.in_rings += words[1];
		}
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->lost_samples += words[0];
		sampler->losses.in_hardware += words[0];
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
	struct sampler *sampler = reading->sampler;
	struct record record;

	if (sampler->widening.spare_ids.count && record_identify(sampler->info, header, &record)) {
		bool is_ours;

		TRY(widening_judge(sampler, &record, &is_ours));
		if (!is_ours)
			return NULL;
	}
	if (sampler->python)
		TRY(python_sampler_take(sampler->python, reading->outlet, &header, reading->sink));
	if (!header)
		return NULL;
	/* Every reader would take these for lost samples, so a record of tacho's stands for them.
	 */
	bool wanted = header->type != PERF_RECORD_LOST || reading->outlet->kind != RING_SIDE_BAND;

	if (!record_identify(sampler->info, header, &record))
		return NULL;
	if (header->type != PERF_RECORD_SAMPLE)
		TRY(take_stock(reading, &record));
	reading->outlet->last_time = record.time;
	sampler->latest_time = MAX(sampler->latest_time, record.time);
	if (wanted && sampler->setup.selection.by_owner)
		TRY(owners_judge(&sampler->owners, &record, &wanted));
	return wanted ? reading->sink->add(reading->sink->context, &record) : NULL;
}

/* The kernel stops an event whose AUX area is full. */
static void restart_aux_events(const struct sampler *sampler)
{
	VEC_FOREACH(channel, &sampler->channels)
		if (channel->plan.has_aux_area && !channel->is_stopped)
			VEC_FOREACH(fd, &channel->fds)
				ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}

static struct tacho_error *put_in_order(void *context, const struct perf_event_header *header)
{
	struct ring_reading *reading = context;
	struct sampler *sampler = reading->sampler;
	struct record record;

	if (header->type == PERF_RECORD_LOST || !record_identify(sampler->info, header, &record))
		return pass_on(reading, header);
	reading->outlet->last_time = record.time;
	return order_add(sampler->widening.side_band, &record);
}

static struct tacho_error *pass_taken_on(struct ring_reading *reading, struct out *taken)
{
	enum { FETCHED_AHEAD = 16 * CACHE_LINE };
	size_t length = taken->length, fetched = 0;

	taken->length = 0;
	for (size_t next = 0; next < length;) {
		const struct perf_event_header *header = (const void *)(taken->bytes + next);

		/* Another CPU wrote them. */
		for (; fetched < MIN(next + FETCHED_AHEAD, length); fetched += CACHE_LINE)
			prefetch(taken->bytes + fetched);
		next += header->size;
		TRY(pass_on(reading, header));
	}
	return NULL;
}

static struct tacho_error *read_rings_of_kind(struct ring_reading *reading, enum ring_kind kind)
{
	struct sampler *sampler = reading->sampler;
	struct ring_visitor visitor = {
		.visit = kind == RING_SIDE_BAND && sampler->widening.side_band ? put_in_order
									       : pass_on,
		.context = reading,
		.scratch = sampler->scratch};

	VEC_FOREACH(outlet, &sampler->outlets) {
		if (outlet->kind != kind)
			continue;
		reading->outlet = outlet;
		TRY(outlet->has_reader ? pass_taken_on(reading, &outlet->taken)
				       : ring_read(&outlet->ring, &visitor));
		sampler->readers.fell_behind |= kind == RING_SAMPLES && outlet->ring.was_full;
		/* A ring reports a loss only along with its next record, which may never come. */
		if (outlet->ring.was_full)
			sampler_suspect_loss(sampler, outlet);
	}
	return NULL;
}

/* Whose a record is shows only after the forks before it, which a second pass is sure to find. */
static struct tacho_error *read_side_band(struct ring_reading *reading)
{
	struct order *order = reading->sampler->widening.side_band;
	struct outlet any = {.kind = RING_SIDE_BAND};
	struct ring_reading ordered = {
		.sampler = reading->sampler, .outlet = &any, .sink = reading->sink};
	struct record record;

	if (!order)
		return read_rings_of_kind(reading, RING_SIDE_BAND);
	for (int pass = 0; pass < 2; pass++) {
		TRY(read_rings_of_kind(reading, RING_SIDE_BAND));
		order_end_round(order);
		while (order_next(order, &record))
			TRY(pass_on(&ordered, record.header));
	}
	return NULL;
}

struct tacho_error *sampler_read(struct sampler *sampler, const struct record_sink *sink)
{
	struct ring_reading reading = {.sampler = sampler, .sink = sink};

	readers_mark_rings(sampler);
	/* Processes come first, so that their samples find them known. */
	TRY(read_side_band(&reading));
	TRY(readers_take_samples(sampler));
	TRY(read_rings_of_kind(&reading, RING_SAMPLES));
	VEC_FOREACH(outlet, &sampler->outlets)
		if (outlet->ring.aux)
			TRY(sampler_read_aux(sampler, outlet, sink));
	sampler->totals.unsure_samples = sampler->owners.unsure_samples;
	if (reading.aux_stopped)
		restart_aux_events(sampler);
	TRY(readers_follow_load(sampler));
	return sampler_follow_losses(sampler, sink);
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
