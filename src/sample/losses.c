/* Counting what the rings lost, and making up for lost records of processes from /proc. */
#include "base/clock.h"
#include "perfdata/write/encode.h"
#include "sample/sampler_state.h"

/* Checking and making up take time, which loses more, so they get at most a tenth of it. */
enum { PAUSE_PER_CHECK = 10 };

void sampler_suspect_loss(struct sampler *sampler, const struct outlet *outlet)
{
	struct losses *losses = &sampler->losses;
	bool has_processes = outlet->kind == RING_SIDE_BAND || !sampler->pages.side_band;

	if (!losses->is_suspected)
		losses->suspected_at = UINT64_MAX;
	if (has_processes)
		losses->suspected_at = MIN(losses->suspected_at, outlet->last_time);
	losses->is_suspected = true;
}

/* The kernel's own count of the channel's lost records. False if it keeps none. */
static bool read_lost(struct sampler *sampler, const struct channel *channel, uint64_t *lost)
{
	const struct event *event = channel->event;
	uint64_t format = event->attr.read_format, *words = sampler->scratch;
	size_t index = (size_t)__builtin_popcountll(
		format & (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			  PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST));

	*lost = channel->lost_by_closed;
	if (!(format & PERF_FORMAT_LOST))
		return false;
	if (format & PERF_FORMAT_GROUP) {
		enum { WORDS_PER_MEMBER = 3 };

		if (!event->attr.sample_period)
			return true;
		index += WORDS_PER_MEMBER *
			 ((size_t)(channel - sampler->channels.items) - event->leader);
	}
	VEC_FOREACH(fd, &channel->fds)
		if (read(*fd, words, sizeof(sampler->scratch)) > (ssize_t)(index * sizeof(*words)))
			*lost += words[index];
	return true;
}

void channel_keep_losses(struct sampler *sampler, struct channel *channel)
{
	uint64_t lost;

	read_lost(sampler, channel, &lost);
	channel->lost_by_closed = lost;
}

/* What the channel has lost since the last call, or `otherwise` if the kernel does not count. */
static uint64_t take_lost(struct sampler *sampler, struct channel *channel, uint64_t otherwise)
{
	uint64_t total, before = channel->lost;

	channel->lost =
		read_lost(sampler, channel, &total) ? MAX(total, before) : before + otherwise;
	return channel->lost - before;
}

static struct lost_records take_lost_records(struct sampler *sampler)
{
	struct lost_records lost = {0};

	VEC_FOREACH(channel, &sampler->channels) {
		if (channel->role == CHANNEL_SWITCHES)
			lost.of_switches = take_lost(sampler, channel, 0);
		else if (channel->role == CHANNEL_SIDE_BAND)
			lost.of_processes = take_lost(sampler, channel, sampler->losses.announced);
	}
	lost.among_samples = lost.of_switches + (sampler->pages.side_band ? 0 : lost.of_processes);
	lost.among_samples += python_sampler_take_lost(sampler->python);
	sampler->losses.announced = 0;
	sampler->totals.lost_side_band += lost.of_processes;
	return lost;
}

static struct tacho_error *note_time(void *context, const struct perf_event_header *header)
{
	struct sampler *sampler = context;
	struct record record;

	if (record_identify(sampler->info, header, &record))
		sampler->latest_time = MAX(sampler->latest_time, record.time);
	return NULL;
}

/* The samples' clock cannot be read, so the newest record tells the time. */
static struct tacho_error *catch_up_with_time(struct sampler *sampler)
{
	struct ring_visitor visitor = {
		.visit = note_time, .context = sampler, .scratch = sampler->scratch};

	VEC_FOREACH(outlet, &sampler->outlets)
		TRY((outlet->kind == RING_OVERWRITTEN ? ring_peek_newest : ring_peek)(&outlet->ring,
										      &visitor));
	return NULL;
}

static struct tacho_error *make_up(struct sampler *sampler, const struct record_sink *sink)
{
	struct lost_records_record report = {
		.own = {.header = {.type = RECORD_HEADER_EVENT_TYPE, .size = sizeof(report)},
			.tag = TAG_LOST_RECORDS},
		.lost = take_lost_records(sampler)};
	struct losses *losses = &sampler->losses;
	uint64_t start = MIN(losses->suspected_at, sampler->latest_time);
	bool counts_losses = sampler->side_band.attr.read_format & PERF_FORMAT_LOST;

	/* Before Linux 6.0, a full ring is all that is known until it takes another record. */
	if (report.lost.of_processes || (!counts_losses && losses->suspected_at != UINT64_MAX)) {
		TRY(catch_up_with_time(sampler));
		TRY(sampler_resynchronise(sampler, sampler->latest_time, sink));
		TRY(catch_up_with_time(sampler));
		report.lost.doubt_start = start;
		report.lost.doubt_end = sampler->latest_time;
	}
	losses->is_suspected = false;
	return report.lost.of_processes || report.lost.among_samples || report.lost.doubt_end
		       ? sink->add(sink->context, &(struct record){.header = &report.own.header})
		       : NULL;
}

struct tacho_error *sampler_follow_losses(struct sampler *sampler, const struct record_sink *sink)
{
	uint64_t began = sampler->losses.is_suspected ? clock_now() : 0;

	if (began <= sampler->losses.next_check)
		return NULL;
	TRY(make_up(sampler, sink));
	sampler->losses.next_check = began + (clock_now() - began) * PAUSE_PER_CHECK;
	return NULL;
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
	const struct channel *first = sampler->channels.items;
	struct losses *losses = &sampler->losses;
	uint64_t samples = 0, in_rings = 0;

	if (!losses->is_suspected)
		losses->suspected_at = UINT64_MAX;
	TRY(make_up(sampler, sink));
	if (!(first->event->attr.read_format & PERF_FORMAT_LOST))
		return NULL;
	VEC_FOREACH(channel, &sampler->channels) {
		if (channel->role == CHANNEL_SAMPLES) {
			uint64_t lost = take_lost(sampler, channel, 0);

			/* Of a flight recorder's losses, only those among its kept samples matter.
			 */
			if (lost && !channel->plan.keeps_newest)
				encode_loss(&sampler->built, PERF_RECORD_LOST_SAMPLES,
					    channel->recorded, lost);
			samples += channel->lost;
		}
		if (channel_ring_kind(sampler, channel) != RING_SIDE_BAND)
			in_rings += channel->lost;
	}
	in_rings += python_sampler_lost(sampler->python);
	sampler->totals.lost_samples = samples + losses->in_hardware;
	/* A ring reports a loss along with its next record, and after the end there is none. */
	if (first->is_stopped && in_rings > losses->in_rings) {
		encode_loss(&sampler->built, PERF_RECORD_LOST, first->recorded,
			    in_rings - losses->in_rings);
		losses->in_rings = in_rings;
	}
	return sink_take(sink, sampler->info, &sampler->built);
}
