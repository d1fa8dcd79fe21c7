/*
 * Feeds the recorder from the rings of 256 CPUs, which it fills itself with copies of a running
 * process's samples. Usage: many_cpus PID THREADS COMPRESSION_LEVEL
 */
#include "base/clock.h"
#include "event/event.h"
#include "record/recorder.h"
#include "sample/sampler_state.h"

#include <stdio.h>
#include <sys/mman.h>

enum {
	CPUS = 256,
	MODELS = 1000,
	PER_PASS = 16,
	PASSES = 100,
	RING_PAGES = 256,
	TIME_WORD = 3,
	CPU_WORD = 4
};

struct generator {
	VEC(struct perf_event_header *) models;
	uint64_t time, draw;
};

static struct tacho_error *keep_model(void *context, const struct perf_event_header *header)
{
	struct generator *generator = context;
	void *copy;

	if (header->type != PERF_RECORD_SAMPLE)
		return NULL;
	TRY(VEC_RESERVE(&generator->models, 1));
	TRY_ALLOC(copy = malloc(header->size));
	generator->models.items[generator->models.count++] = memcpy(copy, header, header->size);
	generator->time = MAX(generator->time, ((const uint64_t *)header)[TIME_WORD]);
	return NULL;
}

static struct tacho_error *take_models(struct sampler *sampler, struct generator *generator)
{
	struct ring_visitor visitor = {
		.visit = keep_model, .context = generator, .scratch = sampler->scratch};

	TRY(sampler_enable(sampler, NULL, true));
	for (bool stopped = false; !stopped; usleep(10000)) {
		if ((stopped = generator->models.count >= MODELS))
			TRY(sampler_stop(sampler));
		VEC_FOREACH(outlet, &sampler->outlets)
			TRY(outlet->kind == RING_SAMPLES ? ring_read(&outlet->ring, &visitor)
							 : NULL);
	}
	return NULL;
}

static struct tacho_error *add_rings(struct sampler *sampler)
{
	static int numbers[CPUS];
	size_t page = (size_t)getpagesize();

	readers_stop(sampler);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		char *memory = mmap(NULL, (RING_PAGES + 1) * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		TRY_ALLOC(memory != MAP_FAILED);
		numbers[cpu] = cpu;
		TRY(VEC_PUSH(&sampler->outlets,
			     (struct outlet){.cpu = cpu,
					     .ring = {.page = (void *)memory,
						      .data = memory + page,
						      .size = RING_PAGES * page}}));
	}
	sampler->setup.target->cpus = (struct cpu_list){.items = numbers, .count = CPUS};
	return sampler_use_threads(sampler, sampler->readers.digester);
}

OUT_OF_LINE static void generate(struct generator *generator, struct outlet *outlets)
{
	for (int i = 0; i < PER_PASS * CPUS; i++) {
		struct ring *ring = &outlets[i % CPUS].ring;
		uint64_t draw = generator->draw = hash_mix(generator->draw, 1);
		struct perf_event_header *model =
			generator->models.items[draw % generator->models.count];
		size_t place = ring->page->data_head % ring->size,
		       before_wrap = MIN(model->size, ring->size - place);

		((uint64_t *)model)[TIME_WORD] = generator->time += draw % (2 * NS_PER_MS / CPUS);
		((uint64_t *)model)[CPU_WORD] = (uint64_t)(i % CPUS);
		memcpy((char *)ring->data + place, model, before_wrap);
		memcpy((char *)ring->data, (char *)model + before_wrap, model->size - before_wrap);
		ring->page->data_head += model->size;
	}
}

static struct tacho_error *feed(struct recorder *recorder)
{
	static struct generator generator;
	struct sampler *sampler = recorder_sampler(recorder);
	uint64_t spent = 0;

	TRY(recorder_start(recorder));
	TRY(take_models(sampler, &generator));
	TRY(add_rings(sampler));
	for (int pass = 0; pass < PASSES; pass++) {
		generate(&generator, sampler->outlets.items + sampler->outlets.count - CPUS);
		uint64_t before = clock_read(CLOCK_PROCESS_CPUTIME_ID);

		TRY(recorder_step(recorder, NULL, 0, 0));
		spent += clock_read(CLOCK_PROCESS_CPUTIME_ID) - before;
	}
	TRY(recorder_finish(recorder));
	struct trust trust = recorder_totals(recorder).trust;

	printf("%d generated, %ju stored, %ju whole, %ju ns each\n", PASSES * PER_PASS * CPUS,
	       (uintmax_t)trust.samples, (uintmax_t)trust.stacks.whole,
	       (uintmax_t)(spent / trust.samples));
	return NULL;
}

static struct tacho_error *run(char **words)
{
	static struct sampling_options sampling = {
		.frequency = 1000,
		.call_graph = {.mode = CALL_GRAPH_UNWIND, .stack_size = 32 * KIB},
		.cpu = true,
		.no_python_frames = true};
	static struct recorder_options options = {.path = "generated.data", .no_capture = true};
	static struct event_names names;
	static struct event_list events;
	static struct target_spec spec;
	static struct target target;
	AUTO(recorder_close_p) struct recorder *recorder = NULL;
	struct sampler_setup setup = {.events = &events, .target = &target, .options = &sampling};

	options.compression_level = (int)strtol(words[3], NULL, 10);
	TRY(machine_create(&names.machine));
	TRY(event_parse(&names, "cpu-clock", &events));
	TRY(VEC_PUSH(&spec.pids, words[1]));
	TRY(selection_resolve(setup.machine = names.machine, &spec, false, &events, &sampling, NULL,
			      &target, &setup.selection));
	TRY(recorder_open(&setup, &options, &recorder));
	sampling.threads = strcmp(words[2], "0") != 0 ? words[2] : NULL;
	return feed(recorder);
}

int main(int count, char **words)
{
	struct tacho_error *error =
		count == 4 ? run(words) : error_new("give a PID, the threads and a level");

	if (error)
		fprintf(stderr, "%s\n", tacho_error_message(error));
	return error != NULL;
}
