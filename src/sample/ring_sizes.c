/* Chooses the rings' sizes: enough to outlast a stall, and within the limit on locked memory. */
#include "base/file.h"
#include "sample/sampler_state.h"

#include <errno.h>
#include <sys/resource.h>

#define USUAL_RING (512 * KIB)
#define LARGEST_RING (32 * MIB)
#define ALL_RINGS (512 * MIB)
#define SIDE_BAND_RING (128 * KIB)
#define AUX_AREA (4 * MIB)
#define SMALLEST_RING (16 * KIB)
#define USUALLY_KEPT MIB /* of unwound samples, for each CPU */

/* In a ring below this size, stack copies shrink so that it still holds many samples. */
#define RING_FOR_LARGE_STACKS (4 * MIB)
#define SMALL_STACK_COPY (32 * KIB)

/* SPE's driver splits its area in two. */
enum { USUAL_SAMPLE_SIZE = 200, STALLS_PER_SECOND = 4, LEAST_AUX_PAGES = 2 };

static size_t pages_of(size_t bytes)
{
	return MAX(bytes / (size_t)getpagesize(), 1);
}

static size_t site_count(const struct sampler *sampler)
{
	return sampler->setup.options->per_thread ? sampler->setup.target->threads.count
						  : sampler->setup.machine->online.count;
}

/* What a busy CPU can reach. An overwritten ring's size is a length of history, not a margin. */
static uint64_t samples_per_second(const struct event_attr *attr)
{
	enum { TRACEPOINT_HITS = 1000000, SOFTWARE_EVENTS = 100000, INTERRUPT_LIMIT = 100000 };

	if (attr->freq || !attr->sample_period)
		return attr->sample_freq;
	if (attr->write_backward)
		return DEFAULT_FREQUENCY;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return TRACEPOINT_HITS / attr->sample_period;
	if (attr->type == PERF_TYPE_SOFTWARE && !event_is_clock(attr))
		return SOFTWARE_EVENTS / attr->sample_period;
	return MIN(NS_PER_SECOND / attr->sample_period, INTERRUPT_LIMIT);
}

/* Where the reader keeps the newest samples, -m says how many, and the rings only pass them on. */
static size_t asked_ring_pages(const struct sampler *sampler)
{
	VEC_FOREACH(channel, &sampler->channels)
		if (channel->plan.keeps_newest)
			return 0;
	return sampler->setup.options->ring_pages;
}

size_t sampler_kept_bytes(const struct sampler *sampler)
{
	size_t pages = sampler->setup.options->ring_pages;

	return site_count(sampler) * (pages ? pages * (size_t)getpagesize() : USUALLY_KEPT);
}

static size_t useful_ring_pages(const struct sampler *sampler)
{
	uint64_t bytes_per_second = 0;
	size_t size = USUAL_RING;

	VEC_FOREACH(channel, &sampler->channels) {
		const struct event_attr *attr = &channel->event->attr;

		if (channel->role == CHANNEL_SAMPLES && !channel->plan.has_aux_area)
			bytes_per_second += samples_per_second(attr) *
					    (USUAL_SAMPLE_SIZE + attr->sample_stack_user);
	}
	while (size < bytes_per_second / STALLS_PER_SECOND && size < LARGEST_RING &&
	       2 * size * site_count(sampler) <= ALL_RINGS)
		size *= 2;
	return pages_of(size);
}

static void fit_events_to_rings(struct sampler *sampler)
{
	const struct sampling_options *options = sampler->setup.options;
	size_t ring_size = sampler->pages.samples * (size_t)getpagesize();
	/* A process's user can be learnt only while it runs, and Python has no frames until it is
	 * seen. */
	bool is_prompt =
		options->prompt_mappings || sampler->python || sampler->setup.selection.by_owner;

	VEC_FOREACH(channel, &sampler->channels) {
		struct event_attr *attr = &channel->event->attr;
		bool is_side_band = channel_ring_kind(sampler, channel) == RING_SIDE_BAND;

		if (channel->plan.default_stack && ring_size < RING_FOR_LARGE_STACKS)
			attr->sample_stack_user = SMALL_STACK_COPY;
		/* 0 wakes the reader when a ring is half full. */
		attr->wakeup_watermark = 0;
		if (options->no_buffering || (is_side_band && is_prompt))
			attr->wakeup_watermark = 1;
		else if (!is_side_band && (attr->sample_stack_user || ring_size > USUAL_RING))
			attr->wakeup_watermark = (uint32_t)MIN(ring_size / 4, MIB);
		attr->watermark = attr->wakeup_watermark != 0;
	}
}

bool ring_sizes_shrink(struct ring_sizes *pages, struct ring_sizes asked)
{
	size_t least = pages_of(SMALLEST_RING);

	if (!asked.aux && pages->aux > MAX(pages->samples / 4, least) &&
	    pages->aux > LEAST_AUX_PAGES)
		pages->aux /= 2;
	else if (pages->side_band > MAX(pages->samples / 4, least))
		pages->side_band /= 2;
	else if (!asked.samples && pages->samples > least)
		pages->samples /= 2;
	else if (pages->side_band)
		pages->side_band = pages->side_band > least ? pages->side_band / 2 : 0;
	else
		return false;
	return true;
}

static size_t locked_kib(const struct sampler *sampler)
{
	const struct ring_sizes *pages = &sampler->pages;
	size_t of_kind[RING_KIND_COUNT] = {0}, total = pages->aux;

	VEC_FOREACH(channel, &sampler->channels) {
		enum ring_kind kind = channel_ring_kind(sampler, channel);

		of_kind[kind] = 1 + (kind == RING_SIDE_BAND ? pages->side_band : pages->samples);
	}
	for (size_t kind = 0; kind < RING_KIND_COUNT; kind++)
		total += of_kind[kind];
	return total * site_count(sampler) * (size_t)getpagesize() / KIB;
}

static struct tacho_error *locked_memory_error(const struct sampler *sampler, int failure)
{
	size_t needed = locked_kib(sampler);
	struct rlimit limit = {0};
	int per_cpu = 0;

	if (failure == ENOMEM)
		return error_hint(
			error_new("the kernel cannot spare %zu KiB for ring buffers", needed),
			"ask for smaller ones with -m");
	getrlimit(RLIMIT_MEMLOCK, &limit);
	file_read_int(AT_FDCWD, "/proc/sys/kernel/perf_event_mlock_kb", &per_cpu);
	return error_hint(
		error_new("the ring buffers take %zu KiB of locked memory; the limit is %ju KiB "
			  "(ulimit -l), plus %d KiB a CPU for all of a user's recordings "
			  "(kernel.perf_event_mlock_kb)",
			  needed, (uintmax_t)(limit.rlim_cur / KIB), per_cpu),
		"ask for smaller ones with -m, or raise the limit with 'ulimit -l %zu' as root",
		needed);
}

static void raise_locked_memory_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_MEMLOCK, &limit);
	}
}

static struct tacho_error *check_samples_fit(const struct sampler *sampler)
{
	size_t ring_size = sampler->pages.samples * (size_t)getpagesize();

	VEC_FOREACH(channel, &sampler->channels)
		if (channel->event->attr.sample_stack_user >= ring_size)
			return error_hint(error_new("a ring buffer of %zu KiB cannot hold a sample "
						    "with %u bytes "
						    "of stack",
						    ring_size / KIB,
						    channel->event->attr.sample_stack_user),
					  "ask for larger rings with -m, and see ulimit -l");
	return NULL;
}

struct tacho_error *sampler_attach_within_limits(struct sampler *sampler)
{
	const struct sampling_options *options = sampler->setup.options;
	struct ring_sizes *pages = &sampler->pages;
	struct ring_sizes asked = {.samples = asked_ring_pages(sampler), .aux = options->aux_pages};
	struct cpu_list online;

	TRY(machine_online_cpus(sampler->setup.machine, &online));
	pages->samples = asked.samples ? asked.samples : useful_ring_pages(sampler);
	pages->side_band =
		MAX(pages_of(sampler->side_band.attr.mmap_data ? USUAL_RING : SIDE_BAND_RING),
		    options->ring_pages / 4);
	VEC_FOREACH(channel, &sampler->channels)
		if (channel->plan.has_aux_area)
			pages->aux =
				asked.aux ? MAX(asked.aux, LEAST_AUX_PAGES) : pages_of(AUX_AREA);
	raise_locked_memory_limit();
	for (;;) {
		fit_events_to_rings(sampler);
		TRY(check_samples_fit(sampler));
		sampler->lacks_locked_memory = false;
		struct tacho_error *error = sampler_attach(sampler);

		if (!sampler->lacks_locked_memory)
			return error;
		int failure = tacho_error_errno(error);
		tacho_error_free(error);
		sampler_detach(sampler);
		if (!ring_sizes_shrink(pages, asked))
			return locked_memory_error(sampler, failure);
	}
}
