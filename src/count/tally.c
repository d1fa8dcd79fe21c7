#include "count/tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NO_BUCKET UINT32_MAX

const char *aggregation_name(enum aggregation aggregation)
{
	static const char *const names[] = {NULL,  "cpu",    "core", "cluster", "cache",
					    "die", "socket", "node", "thread"};

	return names[aggregation];
}

void average_add(struct average *average, double value)
{
	double distance = value - average->mean;

	average->mean += distance / ++average->count;
	average->squares += distance * (value - average->mean);
}

double average_error(const struct average *average)
{
	return average->count > 1 ? sqrt(average->squares / (average->count - 1) / average->count)
				  : 0;
}

void tallies_free(struct tallies *tallies)
{
	VEC_FREE(&tallies->buckets);
	VEC_FREE(&tallies->cells);
}

void tallies_reset(struct tallies *tallies)
{
	VEC_FOREACH(cell, &tallies->cells)
		*cell = (struct tally){0};
	tallies->duration = (struct average){0};
}

static struct tacho_error *describe_cpu(const struct tally_options *options, enum aggregation by,
					int cpu, struct count_bucket *bucket)
{
	const struct cpu_place *found = topology_find(options->topology, cpu);
	struct cpu_place place = found ? *found : (struct cpu_place){.cpu = cpu};
	int level = options->cache_level, cache = 0;
	char *label = bucket->label;

	if (by == AGGREGATE_CACHE &&
	    !machine_cache_id(options->target.machine, cpu, &level, &cache))
		return error_new("sysfs describes no such cache for CPU %d", cpu);
	if (by == AGGREGATE_CPU || by == AGGREGATE_NODE) {
		bucket->key[0] = by == AGGREGATE_CPU ? cpu : place.node;
		snprintf(label, BUCKET_LABEL_SIZE, by == AGGREGATE_CPU ? "CPU%d" : "N%d",
			 bucket->key[0]);
		return NULL;
	}
	int length = snprintf(label, BUCKET_LABEL_SIZE, "S%d", bucket->key[0] = place.socket);
	if (by != AGGREGATE_SOCKET)
		length += sprintf(label + length, "-D%d", bucket->key[1] = place.die);
	if (by == AGGREGATE_CORE) {
		sprintf(label + length, "-C%d", bucket->key[2] = place.core);
		bucket->key[3] = place.cluster;
	} else if (by == AGGREGATE_CLUSTER) {
		sprintf(label + length, "-CLS%d", bucket->key[2] = place.cluster);
	} else if (by == AGGREGATE_CACHE) {
		sprintf(label + length, "-L%d-ID%d", level, bucket->key[2] = cache);
	}
	return NULL;
}

static struct tacho_error *describe_site(const struct tallies *tallies,
					 const struct readings *readings, size_t index,
					 struct count_bucket *bucket)
{
	const struct count_site *site = &readings->sites.items[index];
	enum aggregation by = tallies->options.aggregation;

	*bucket = (struct count_bucket){0};
	if (by == AGGREGATE_ALL)
		return NULL;
	if (by != AGGREGATE_THREAD)
		return describe_cpu(&tallies->options, by, site->cpu, bucket);
	/* By position, because each run of a command has another id. */
	bucket->key[0] = (int)index;
	snprintf(bucket->label, sizeof(bucket->label), "%.16s-%d", site->comm, site->tid);
	return NULL;
}

static int compare_buckets(const void *a, const void *b)
{
	const struct count_bucket *left = a, *right = b;

	for (size_t i = 0; i < ARRAY_SIZE(left->key); i++)
		if (left->key[i] != right->key[i])
			return COMPARE(left->key[i], right->key[i]);
	return 0;
}

static bool share_core(const struct tallies *tallies, size_t bucket, size_t other)
{
	const struct topology *topology = tallies->options.topology;
	const struct cpu_place *a = topology_find(topology, tallies->buckets.items[bucket].key[0]);
	const struct cpu_place *b = topology_find(topology, tallies->buckets.items[other].key[0]);

	return bucket == other || (a && b && cpu_places_share_core(a, b));
}

static struct tacho_error *label_first_threads(struct tallies *tallies)
{
	for (size_t i = 0; i < tallies->buckets.count; i++) {
		struct count_bucket *bucket = &tallies->buckets.items[i], core = {0};
		size_t first = 0;

		while (!share_core(tallies, i, first))
			first++;
		if (first == i)
			TRY(describe_cpu(&tallies->options, AGGREGATE_CORE, bucket->key[0], &core));
		memcpy(bucket->core_label, core.label, sizeof(core.label));
	}
	return NULL;
}

static struct tacho_error *make_buckets(struct tallies *tallies, const struct readings *readings)
{
	struct count_bucket bucket = {0};
	size_t kept = 0;

	for (size_t site = 0; site < readings->sites.count; site++) {
		TRY(describe_site(tallies, readings, site, &bucket));
		TRY(VEC_PUSH(&tallies->buckets, bucket));
	}
	if (!readings->sites.count)
		TRY(VEC_PUSH(&tallies->buckets, bucket));
	VEC_SORT(&tallies->buckets, compare_buckets);
	VEC_FOREACH(next, &tallies->buckets) {
		if (!kept || compare_buckets(next, &tallies->buckets.items[kept - 1]))
			tallies->buckets.items[kept++] = *next;
		tallies->buckets.items[kept - 1].sites++;
	}
	tallies->buckets.count = kept;
	if (tallies->options.aggregation == AGGREGATE_CPU)
		TRY(label_first_threads(tallies));
	return VEC_EXTEND_TO(&tallies->cells, tallies->list->events.count * kept);
}

/* One event's readings in one bucket. */
struct sum {
	enum tally_state state;
	double value, running, enabled, alive;
	double represented; /* the enabled time of the sites on which it ran at all */
	unsigned counters;
	bool on_cpus;
};

static void sum_add(struct sum *sum, const struct reading *cell, bool scale)
{
	enum tally_state state = cell->state == READING_ABSENT        ? TALLY_ABSENT
				 : cell->state == READING_UNSUPPORTED ? TALLY_UNSUPPORTED
				 : cell->running                      ? TALLY_COUNTED
				 : cell->enabled                      ? TALLY_STARVED
				 : cell->alive                        ? TALLY_ELSEWHERE
								      : TALLY_IDLE;
	double running = (double)cell->running, enabled = (double)MAX(cell->enabled, cell->running);

	sum->state = MAX(sum->state, state);
	sum->counters += state != TALLY_ABSENT;
	sum->running += running;
	sum->enabled += enabled;
	sum->alive += (double)cell->alive;
	if (state == TALLY_COUNTED) {
		sum->value += (double)cell->value * (scale ? enabled / running : 1);
		sum->represented += enabled;
	}
}

static void record_run(const struct tallies *tallies, const struct sum *sum, size_t bucket,
		       struct tally *tally)
{
	double sites = MAX(tallies->buckets.items[bucket].sites, 1);

	tally->state = MAX(tally->state, sum->state);
	tally->counters = MAX(tally->counters, sum->counters);
	if (sum->state != TALLY_COUNTED && sum->state != TALLY_ELSEWHERE) {
		tally->enabled = tally->value.count ? tally->enabled : sum->enabled;
		return;
	}
	bool fill_in = !tallies->options.no_scale && sum->represented > 0;
	double residency = sum->on_cpus ? sum->counters / sites : sum->enabled / MAX(sum->alive, 1);

	average_add(&tally->value, sum->value * (fill_in ? sum->enabled / sum->represented : 1));
	tally->running += (sum->running - tally->running) / tally->value.count;
	tally->enabled += (sum->enabled - tally->enabled) / tally->value.count;
	tally->residency += (MIN(residency, 1) - tally->residency) / tally->value.count;
}

static struct tacho_error *tool_sum(const struct tallies *tallies, enum tool_event tool,
				    struct run_times times, struct sum *sum)
{
	double duration = (double)times.duration;

	*sum = (struct sum){.state = TALLY_COUNTED,
			    .value = duration,
			    .running = duration,
			    .enabled = duration,
			    .alive = duration,
			    .represented = duration,
			    .counters = 1};
	if (tool == TOOL_USER_TIME || tool == TOOL_SYSTEM_TIME)
		sum->value = (double)(tool == TOOL_USER_TIME ? times.user : times.system);
	else if (!tool_is_time(tool))
		TRY(tool_constant(&tallies->options.target, NULL, tool, &sum->value));
	if (sum->value < 0)
		*sum = (struct sum){.state = TALLY_UNSUPPORTED, .counters = 1};
	return NULL;
}

static struct tacho_error *add_event(struct tallies *tallies, const struct readings *readings,
				     size_t index, const u32_vec *bucket_of, struct sum *sums)
{
	const struct event *event = &tallies->list->events.items[index];
	bool whole_cores = event->per_core && tallies->options.aggregation == AGGREGATE_CPU;
	size_t buckets = tallies->buckets.count;

	memset(sums, 0, buckets * sizeof(*sums));
	if (event->tool)
		TRY(tool_sum(tallies, event->tool, readings->times, sums));
	for (size_t site = 0; !event->tool && site < readings->sites.count; site++) {
		const struct reading *cell = readings_at(readings, index, site);
		size_t own = bucket_of->items[site];

		if (own == NO_BUCKET || cell->state == READING_ABSENT)
			continue;
		for (size_t i = whole_cores ? 0 : own; i < (whole_cores ? buckets : own + 1); i++) {
			if (i != own && !share_core(tallies, own, i))
				continue;
			sum_add(&sums[i], cell, !tallies->options.no_scale);
			sums[i].on_cpus = readings->sites.items[site].cpu >= 0;
		}
	}
	for (size_t i = 0; i < buckets; i++)
		record_run(tallies, &sums[event->tool ? 0 : i], i, tallies_at(tallies, index, i));
	return NULL;
}

struct tacho_error *tallies_add(struct tallies *tallies, const struct readings *readings)
{
	AUTO_VEC u32_vec bucket_of = {0};
	struct count_bucket wanted;

	if (!tallies->buckets.count)
		TRY(make_buckets(tallies, readings));
	for (size_t site = 0; site < readings->sites.count; site++) {
		TRY(describe_site(tallies, readings, site, &wanted));
		const struct count_bucket *found =
			bsearch(&wanted, tallies->buckets.items, tallies->buckets.count,
				sizeof(wanted), compare_buckets);
		TRY(VEC_PUSH(&bucket_of,
			     found ? (uint32_t)(found - tallies->buckets.items) : NO_BUCKET));
	}
	AUTO_FREE struct sum *sums = calloc(tallies->buckets.count, sizeof(*sums));
	TRY_ALLOC(sums);
	for (size_t i = 0; i < tallies->list->events.count; i++)
		TRY(add_event(tallies, readings, i, &bucket_of, sums));
	average_add(&tallies->duration, (double)readings->times.duration);
	return NULL;
}
