#include "profile/profile.h"

#include "profile/parallelism.h"

#include "profile/memory/type_keys.h"
#include "profile/metrics/rows.h"

#define USUAL_TIME_QUANTUM (100 * NS_PER_MS)
/* A decayed bucket below this share of its event shows as 0.00% even with hundreds like it. */
#define NEGLIGIBLE_SHARE 1e-6

/* A bucket's key is one word with the event and the leaf, the keys' packed values, and the stack.
 */
enum { HEAD_WORDS = 1 };

static inline size_t padded_size(const uint8_t *values, const uint8_t *end)
{
	return align_up(MAX((size_t)(end - values), 1), sizeof(uint32_t));
}

int key_list_find(const struct key_list *keys, const struct sort_key *key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return (int)i;
	return -1;
}

bool key_list_needs_addresses(const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i]->needs_addresses)
			return true;
	return false;
}

struct tacho_error *key_list_add(struct key_list *keys, const struct sort_key *key)
{
	if (key_list_find(keys, key) >= 0)
		return NULL;
	if (keys->count == SORT_KEY_LIMIT)
		return error_new("there are more than the limit of %d sort keys", SORT_KEY_LIMIT);
	keys->items[keys->count++] = key;
	return NULL;
}

struct tacho_error *key_list_add_zooms(struct key_list *keys)
{
	TRY(key_list_add(keys, sort_key_named("comm")));
	return key_list_add(keys, sort_key_named("pid"));
}

struct tacho_error *profile_create(struct stream *stream, const struct profile_options *options,
				   struct profile **result)
{
	AUTO(profile_destroy_p) struct profile *profile = calloc(1, sizeof(*profile));

	TRY_ALLOC(profile);
	profile->stream = stream;
	profile->scratch = OUT_MEMORY;
	profile->time_quantum = options->time_quantum ? options->time_quantum : USUAL_TIME_QUANTUM;
	profile->full_source_paths = options->full_source_paths;
	profile->nanoseconds = options->nanoseconds;
	profile->weighs_by_latency = options->weighs_by_latency;
	for (size_t i = 0; i < options->keys.count; i++) {
		const struct sort_key *key = options->keys.items[i];

		if (key->of_sample)
			profile->keys.items[profile->keys.count++] = key;
		profile->counts_branches |= key->of_branch;
	}
	if (options->metrics && options->metrics->list.count) {
		profile->metrics = options->metrics;
		TRY(key_list_add(&profile->keys, &batch_key));
	}
	*result = TAKE(profile);
	return NULL;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	VEC_FOREACH(event, &profile->events)
		sample_gaps_free(&event->gaps);
	VEC_FREE(&profile->events);

	bucket_store_free(&profile->buckets);
	interner_free(&profile->texts);
	map_free(&profile->source_texts);
	out_free(&profile->scratch);
	type_memo_destroy(profile->types);
	free(profile);
}

struct tacho_error *profile_text(struct profile *profile, const char *text, uint64_t *value)
{
	uint32_t id;

	TRY(intern_string(&profile->texts, text, &id));
	*value = id;
	return NULL;
}

OUT_OF_LINE static struct tacho_error *add_events(struct profile *profile)
{
	const struct recording_info *info = profile->stream->info;

	while (profile->events.count < info->events.count) {
		const struct recorded_event *recorded = info->events.items[profile->events.count];
		const char *pmu = recording_info_pmu_name(info, recorded),
			   *slash = strchr(recorded->name, '/');
		struct profile_event event = {0};

		if (!pmu && slash)
			TRY(intern(&profile->texts, recorded->name,
				   (size_t)(slash - recorded->name), &event.pmu));
		else
			TRY(intern_string(&profile->texts, pmu ? pmu : UNKNOWN_NAME, &event.pmu));
		TRY(VEC_PUSH(&profile->events, event));
	}
	return NULL;
}

struct tacho_error *profile_queue_bucket(struct profile *profile, const struct bucket *bucket,
					 size_t values_size)
{
	size_t stack_size = bucket->depth * sizeof(*bucket->stack),
	       size = sizeof(uint64_t) + values_size + stack_size;
	uint64_t *key = bucket_store_reserve(&profile->buckets, size / sizeof(*key) + 1);

	TRY_ALLOC(key);
	key[0] = (uint64_t)bucket->event << 32 | bucket->leaf;
	memcpy(mempcpy(key + HEAD_WORDS, bucket->values, values_size), bucket->stack, stack_size);
	return bucket_store_add(&profile->buckets, size, bucket->totals);
}

struct tacho_error *profile_flush(struct profile *profile)
{
	return bucket_store_flush(&profile->buckets);
}

static inline struct tacho_error *pack_values(struct profile *profile, struct key_input *input,
					      uint8_t *values, size_t *size)
{
	uint8_t *end = values;

	for (size_t i = 0; i < profile->keys.count; i++) {
		uint64_t value;

		input->key = profile->keys.items[i];
		TRY(input->key->of_sample(profile, input, &value));
		end = pack_number(end, value);
	}
	memset(end, 0, sizeof(uint32_t));
	*size = padded_size(values, end);
	return NULL;
}

static inline struct tacho_error *note_event(struct profile *profile, const struct sample *sample)
{
	if (UNLIKELY(sample->event->index >= profile->events.count))
		TRY(add_events(profile));
	return sample_gaps_are_needed(profile->stream->info, sample->event)
		       ? sample_gaps_add(&profile->events.items[sample->event->index].gaps, sample)
		       : NULL;
}

OUT_OF_LINE static struct tacho_error *add_branches(struct profile *profile,
						    const struct resolved_sample *resolved)
{
	uint32_t event = (uint32_t)resolved->sample->event->index;
	uint8_t values[PACKED_VALUES_LIMIT];
	size_t size;

	TRY(note_event(profile, resolved->sample));
	for (size_t i = 0; i < resolved->sample->branch_count; i++) {
		struct key_input input = {.resolved = resolved,
					  .branch = &resolved->sample->branches[i]};
		struct totals totals = {.samples = 1,
					.period = profile->weighs_by_latency ? input.branch->cycles
									     : 1,
					.weight = input.branch->cycles};

		/* Hardware fills the unused part of its buffer with zeros. */
		if ((!input.branch->from && !input.branch->to) || !totals.period)
			continue;
		totals_add(&profile->events.items[event].totals, &totals);
		if (resolved->hidden)
			continue;
		TRY(stream_locate(profile->stream, resolved, input.branch->from, &input.from));
		TRY(stream_locate(profile->stream, resolved, input.branch->to, &input.to));
		TRY(pack_values(profile, &input, values, &size));
		TRY(profile_queue_bucket(profile,
					 &(struct bucket){.event = event,
							  .leaf = input.from,
							  .values = values,
							  .stack = resolved->stack,
							  .depth = 0,
							  .totals = totals},
					 size));
	}
	return NULL;
}

struct tacho_error *profile_take_sample(struct profile *profile,
					const struct resolved_sample *resolved,
					struct totals *totals, uint8_t *values, size_t *values_size)
{
	const struct sample *sample = resolved->sample;

	TRY(note_event(profile, sample));
	*totals = (struct totals){.samples = 1,
				  .period = profile->weighs_by_latency ? MAX(sample->weight, 1)
								       : sample->period,
				  .weight = sample->weight};
	if (profile->weighs_wall_time)
		totals->weight = parallelism_latency(profile->parallelism, sample->period);
	totals_add(&profile->events.items[sample->event->index].totals, totals);
	return resolved->hidden ? NULL
				: pack_values(profile, &(struct key_input){.resolved = resolved},
					      values, values_size);
}

struct tacho_error *profile_queue(struct profile *profile, const struct resolved_sample *resolved)
{
	uint8_t values[PACKED_VALUES_LIMIT];
	struct bucket bucket = {.event = (uint32_t)resolved->sample->event->index,
				.leaf = resolved->leaf,
				.values = values,
				.stack = resolved->stack,
				.depth = resolved->depth};
	size_t size = 0;

	if (profile->counts_branches)
		return add_branches(profile, resolved);
	TRY(profile_take_sample(profile, resolved, &bucket.totals, values, &size));
	return resolved->hidden ? NULL : profile_queue_bucket(profile, &bucket, size);
}

struct bucket profile_bucket(const struct profile *profile, size_t index)
{
	const struct interned *key = &profile->buckets.keys.keys.items[index];
	const uint64_t *words = key->bytes;
	const uint8_t *start = key->bytes, *values = (const uint8_t *)(words + HEAD_WORDS);
	size_t stack = key->size - (profile->counts_branches ? 0 : sizeof(uint32_t));

	if (profile->stream->needs.stacks)
		stack = sizeof(*words) +
			padded_size(values, skip_numbers(values, profile->keys.count));
	return (struct bucket){.event = (uint32_t)(words[0] >> 32),
			       .leaf = (uint32_t)words[0],
			       .values = values,
			       .stack = (const uint32_t *)(start + stack),
			       .depth = (key->size - stack) / sizeof(uint32_t),
			       .totals = profile->buckets.totals.items[index]};
}

static uint64_t scaled(uint64_t count, double factor, double rounding)
{
	return (uint64_t)((double)count * factor + rounding);
}

struct tacho_error *profile_decay(struct profile *profile, double factor)
{
	AUTO(interner_free) struct interner kept = {0};
	double rounding = 0;

	for (size_t i = 0; i < profile->buckets.totals.count; i++) {
		struct bucket bucket = profile_bucket(profile, i);
		const struct interned *key = &profile->buckets.keys.keys.items[i];
		uint32_t id;

		/* What rounding takes from one bucket's samples goes to the next, so the sum is
		 * right. */
		struct totals totals = {.samples = scaled(bucket.totals.samples, factor, rounding),
					.period = scaled(bucket.totals.period, factor, 0),
					.weight = scaled(bucket.totals.weight, factor, 0)};
		rounding += (double)bucket.totals.samples * factor - (double)totals.samples;
		if ((double)totals.period <=
		    NEGLIGIBLE_SHARE * (double)profile->events.items[bucket.event].totals.period)
			continue;
		TRY(intern(&kept, key->bytes, key->size, &id));
		profile->buckets.totals.items[id] = totals;
	}
	struct interner old = profile->buckets.keys;
	profile->buckets.keys = kept;
	profile->buckets.totals.count = kept.keys.count;
	kept = old;
	VEC_FOREACH(event, &profile->events)
		event->totals = (struct totals){0};
	for (size_t i = 0; i < profile->buckets.totals.count; i++)
		totals_add(&profile->events.items[profile_bucket(profile, i).event].totals,
			   &profile->buckets.totals.items[i]);
	return NULL;
}

struct totals profile_event_totals(const struct profile *profile, size_t event)
{
	return event < profile->events.count ? profile->events.items[event].totals
					     : (struct totals){0};
}

double profile_sample_time(const struct profile *profile, size_t event)
{
	const struct sample_gaps *gaps = event < profile->events.count
						 ? &profile->events.items[event].gaps
						 : &(struct sample_gaps){0};

	return sample_gaps_time(gaps, profile->stream->info->events.items[event]);
}
