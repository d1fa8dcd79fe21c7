#include "profile/leaf_namer.h"

enum { BATCH_LEAVES = 4096, FETCH_AHEAD = 8 };

bool leaf_namer_start(struct leaf_namer *namer, struct profile *profile)
{
	struct resolver *resolver = profile->resolver;

	if (resolver->options.stacks || resolver->options.detail == DETAIL_OBJECT)
		return false;
	for (size_t i = 0; i < profile->keys.count; i++)
		if (!sort_key_is_usual(profile->keys.items[i]))
			return false;
	namer->profile = profile;
	resolver->leaves_naming = true;
	return true;
}

/* A frame's lookup takes only the image from a mapping, once the address is a position. */
static inline void set_place(struct place *place, struct mapping *mapping,
			     const struct unnamed_leaf *leaf)
{
	mapping->image = leaf->image;
	place->mapping = leaf->image ? mapping : NULL;
	place->address = leaf->position;
	place->time = leaf->time;
	place->cpumode = leaf->cpumode;
}

static struct tacho_error *count_batch(struct leaf_namer *namer, struct profile *profile,
				       struct leaf_batch batch)
{
	struct frames *frames = &profile->resolver->frames;
	struct bucket bucket = {.values = batch.values.items, .stack = &bucket.leaf, .depth = 1};
	struct mapping mapping = {0};
	struct place place = {0};

	for (size_t i = 0; batch.has_new_objects && i < batch.leaves.count; i++)
		object_prefetch(batch.leaves.items[i].image->object);
	for (size_t i = 0; i < batch.leaves.count; i++) {
		const struct unnamed_leaf *leaf = &batch.leaves.items[i];
		bool named;

		if (i + 3 * FETCH_AHEAD < batch.leaves.count) {
			prefetch(leaf + 3 * FETCH_AHEAD);
			set_place(&place, &mapping, leaf + FETCH_AHEAD);
			frames_prefetch(frames, &place);
		}
		set_place(&place, &mapping, leaf);
		TRY(frames_find(frames, &place, &bucket.leaf, &named));
		TRY(trust_add_leaf(&namer->trust, leaf->image, named));
		bucket.event = leaf->event;
		bucket.totals = (struct totals){
			.samples = 1, .period = leaf->period, .weight = leaf->weight};
		TRY(profile_queue_bucket(profile, &bucket, leaf->values_size));
		bucket.values += leaf->values_size;
	}
	return NULL;
}

static struct tacho_error *run(void *context)
{
	struct leaf_namer *namer = context;

	return count_batch(namer, namer->profile, namer->naming);
}

static void empty_batch(struct leaf_batch *batch)
{
	batch->leaves.count = batch->values.count = 0;
	batch->has_new_objects = false;
}

/* Leaves the worker idle, with the filled batch to do. */
static struct tacho_error *swap_batches(struct leaf_namer *namer)
{
	TRY(worker_wait(&namer->worker));
	TRY(count_batch(namer, namer->profile, namer->for_caller));
	empty_batch(&namer->for_caller);
	struct leaf_batch done = namer->naming;

	namer->naming = namer->filling;
	namer->filling = done;
	empty_batch(&namer->filling);
	return NULL;
}

OUT_OF_LINE static struct tacho_error *hand_over(struct leaf_namer *namer)
{
	TRY(swap_batches(namer));
	worker_begin(&namer->worker, run, namer);
	return NULL;
}

OUT_OF_LINE static struct tacho_error *choose_batch(struct leaf_namer *namer, struct image *image,
						    struct leaf_batch **batch)
{
	struct object *object = NULL;

	if (image && !image->only_symbol.name)
		TRY(image_object(namer->profile->resolver->table, image, &object));
	*batch = object && object_stands_alone(object) ? &namer->filling : &namer->for_caller;
	namer->filling.has_new_objects |= *batch == &namer->filling;
	return NULL;
}

struct tacho_error *leaf_namer_add(struct leaf_namer *namer, const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	struct image *image = resolved->leaf_image;
	size_t slot = image ? (size_t)image->index + 1 : 0, size;
	struct totals totals;

	TRY(VEC_EXTEND_TO(&namer->batch_by_image, slot + 1));
	if (UNLIKELY(!namer->batch_by_image.items[slot]))
		TRY(choose_batch(namer, image, &namer->batch_by_image.items[slot]));
	struct leaf_batch *batch = namer->batch_by_image.items[slot];

	TRY(VEC_RESERVE(&batch->values, PACKED_VALUES_LIMIT));
	TRY(profile_take_sample(namer->profile, resolved, &totals,
				batch->values.items + batch->values.count, &size));
	if (resolved->hidden)
		return NULL;
	TRY(VEC_PUSH(&batch->leaves, (struct unnamed_leaf){.image = image,
							   .position = resolved->leaf_position,
							   .time = sample->time,
							   .period = totals.period,
							   .weight = totals.weight,
							   .event = (uint32_t)sample->event->index,
							   .values_size = (uint16_t)size,
							   .cpumode = sample->cpumode}));
	batch->values.count += size;
	return batch->leaves.count < BATCH_LEAVES ? NULL : hand_over(namer);
}

struct tacho_error *leaf_namer_finish(struct leaf_namer *namer)
{
	if (!namer->profile)
		return NULL;
	TRY(swap_batches(namer));
	TRY(run(namer));
	namer->profile->resolver->leaves_naming = false;
	return trust_absorb_unnamed(&namer->profile->resolver->trust, &namer->trust);
}

static void free_batch(struct leaf_batch *batch)
{
	VEC_FREE(&batch->leaves);
	VEC_FREE(&batch->values);
}

void leaf_namer_free(struct leaf_namer *namer)
{
	worker_free(&namer->worker);
	free_batch(&namer->filling);
	free_batch(&namer->for_caller);
	free_batch(&namer->naming);
	VEC_FREE(&namer->batch_by_image);
	trust_free(&namer->trust);
}
