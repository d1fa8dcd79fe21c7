#include "base/clock.h"
#include "base/relay.h"
#include "base/thread.h"
#include "sample/readers/layout.h"
#include "sample/sampler_state.h"

#define JUDGING_PERIOD (100 * NS_PER_MS)

/* Threads are kept about half busy, since they share their CPUs with the programs. */
enum { THREADS_PER_BUSY_CPU = 2, SAMPLES_PER_THREAD = 80000 };

struct ring_reader {
	struct sampler *sampler;
	size_t number;
	u32_vec outlets;
	cpu_set_t cpus;
	struct relay relay;
	struct out taken; /* of the outlet in hand, which lies too near to other threads' */
	uint64_t scratch[(RECORD_SIZE_LIMIT + 1) / 8];
};

static struct tacho_error *take_record(void *context, const struct perf_event_header *header)
{
	struct ring_reader *reader = context;
	const struct sampler *sampler = reader->sampler;
	const struct sample_digester *digester = &sampler->readers.digester;
	struct record record;

	/* In a ring that also has the mappings, a sample may need some that nobody has seen. */
	if (digester->digest && sampler->pages.side_band && header->type == PERF_RECORD_SAMPLE &&
	    !python_sampler_owns(sampler->python, header) &&
	    record_identify(sampler->info, header, &record))
		return digester->digest(digester->context, reader->number, &record, &reader->taken);
	out_bytes(&reader->taken, header, header->size);
	return NULL;
}

static struct tacho_error *empty_rings(void *context, UNUSED void *batch)
{
	struct ring_reader *reader = context;
	struct ring_visitor visitor = {
		.visit = take_record, .context = reader, .scratch = reader->scratch};

	VEC_FOREACH(index, &reader->outlets) {
		struct outlet *outlet = &reader->sampler->outlets.items[*index];

		reader->taken = outlet->taken;
		struct tacho_error *error = ring_read_to_mark(&outlet->ring, &visitor);

		outlet->taken = reader->taken;
		TRY(error_first(error, out_flush(&outlet->taken)));
	}
	return NULL;
}

void readers_stop(struct sampler *sampler)
{
	VEC_FOREACH(reader, &sampler->readers.all) {
		relay_free(&(*reader)->relay);
		VEC_FREE(&(*reader)->outlets);
		free(*reader);
	}
	VEC_FREE(&sampler->readers.all);
	VEC_FOREACH(outlet, &sampler->outlets) {
		if (outlet->has_reader)
			out_free(&outlet->taken);
		outlet->has_reader = false;
	}
}

static struct tacho_error *add_reader(struct sampler *sampler, const reader_place_vec *places,
				      size_t number)
{
	const struct reader_place *place = &places->items[number];
	struct ring_reader *reader;
	size_t of_threads = 0;

	TRY(VEC_RESERVE(&sampler->readers.all, 1));
	TRY_ALLOC(reader = calloc(1, sizeof(*reader)));
	sampler->readers.all.items[sampler->readers.all.count++] = reader;
	reader->sampler = sampler;
	reader->number = number;
	sched_getaffinity(0, sizeof(reader->cpus), &reader->cpus);
	CPU_AND(&reader->cpus, &reader->cpus, &place->runs_on);
	reader->relay = (struct relay){.stage = empty_rings,
				       .context = reader,
				       .cpus = CPU_COUNT(&reader->cpus) ? &reader->cpus : NULL};
	VEC_FOREACH(outlet, &sampler->outlets) {
		if (outlet->kind != RING_SAMPLES ||
		    !(outlet->cpu < 0 ? of_threads++ % places->count == number
				      : CPU_ISSET(outlet->cpu, &place->reads)))
			continue;
		TRY(VEC_PUSH(&reader->outlets, (uint32_t)(outlet - sampler->outlets.items)));
		outlet->has_reader = true;
		outlet->taken = OUT_MEMORY;
	}
	return NULL;
}

/* `count` is for a sampler without --threads. */
static struct tacho_error *lay_out(struct sampler *sampler, size_t count)
{
	const struct sampler_setup *setup = &sampler->setup;
	AUTO_VEC reader_place_vec places = {0};
	struct cpu_list cpus = setup->target->cpus;

	readers_stop(sampler);
	if (setup->options->threads) {
		struct tacho_error *error =
			reader_layout_parse(setup->machine, cpus, setup->options->threads, &places);

		if (error)
			return error_prefix(error, "--threads");
	} else if (count > 1) {
		TRY(reader_layout_even(setup->machine, cpus, count, &places));
	}
	for (size_t i = 0; i < places.count; i++)
		TRY(add_reader(sampler, &places, i));
	sampler->totals.most_readers = MAX(sampler->totals.most_readers, places.count);
	return NULL;
}

static size_t within_cpus(const struct sampler *sampler, uint64_t count)
{
	return count > 1 ? MIN(MIN(count, usable_cpus()), sampler->setup.target->cpus.count) : 1;
}

/* A ring holds too little to wait for a measurement. */
struct tacho_error *readers_start(struct sampler *sampler)
{
	uint64_t rate = 0;

	VEC_FOREACH(channel, &sampler->channels)
		if (channel->plan.unwinds && channel->event->attr.freq &&
		    sampler->readers.digester.digest)
			rate += channel->event->attr.sample_freq *
				sampler->setup.target->cpus.count;
	return lay_out(sampler, within_cpus(sampler, 1 + rate / SAMPLES_PER_THREAD));
}

void readers_mark_rings(struct sampler *sampler)
{
	VEC_FOREACH(outlet, &sampler->outlets)
		if (outlet->has_reader)
			ring_mark(&outlet->ring);
}

struct tacho_error *readers_take_samples(struct sampler *sampler)
{
	const struct ring_readers *readers = &sampler->readers;
	struct tacho_error *error = NULL;

	if (readers->all.count && readers->digester.prepare)
		TRY(readers->digester.prepare(readers->digester.context, readers->all.count));
	VEC_FOREACH(reader, &readers->all)
		error = error_first(error, relay_pass(&(*reader)->relay));
	/* Last first, since this thread takes over from one that has not woken yet. */
	for (size_t i = readers->all.count; i--;)
		error = error_first(error, relay_wait(&readers->all.items[i]->relay));
	return error;
}

struct tacho_error *readers_follow_load(struct sampler *sampler)
{
	struct ring_readers *readers = &sampler->readers;
	size_t count = MAX(readers->all.count, 1);

	if (!readers->digester.digest || sampler->setup.options->threads)
		return NULL;
	uint64_t now = clock_now(), period = now - readers->judged_at;

	if (period < JUDGING_PERIOD)
		return NULL;
	uint64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t needed = 1 + THREADS_PER_BUSY_CPU * (cpu_time - readers->cpu_time_then) / period;
	size_t wanted =
		within_cpus(sampler, readers->fell_behind ? MAX(needed, 2 * count) : needed);
	bool is_first = !readers->judged_at;

	readers->judged_at = now;
	readers->cpu_time_then = cpu_time;
	readers->fell_behind = false;
	if (is_first || (wanted <= count && 2 * wanted > count))
		return NULL;
	return lay_out(sampler, MAX(wanted, count / 2));
}
