#include "profile/leaf_namer.h"

enum { BATCH_LEAVES = 4096, FETCH_AHEAD = 8 };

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

static struct tacho_error *count_batch(void *context, void *passed)
{
	struct profile *profile = context;
	struct leaf_batch *own = passed, batch = *own;
	struct frames *frames = &profile->stream->frames;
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
		TRY(trust_add_leaf(&profile->stream->trust, leaf->image, named));
		bucket.event = leaf->event;
		bucket.totals = (struct totals){
			.samples = 1, .period = leaf->period, .weight = leaf->weight};
		TRY(profile_queue_bucket(profile, &bucket, leaf->values_size));
		bucket.values += leaf->values_size;
	}
	own->leaves.count = own->values.count = 0;
	own->has_new_objects = false;
	return NULL;
}

bool leaf_namer_start(struct leaf_namer *namer, struct profile *profile, struct stream_needs *needs)
{
	namer->profile = profile;
	namer->relay = (struct relay){.stage = count_batch,
				      .context = profile,
				      .held = &namer->batches[0],
				      .passed = &namer->batches[1]};
	needs->leaves_unnamed = !needs->stacks;
	for (size_t i = 0; i < profile->keys.count; i++)
		needs->leaves_unnamed &=
			!profile->keys.items[i]->looks_up_addresses && !profile->counts_branches;
	return needs->leaves_unnamed;
}

static struct tacho_error *hand_over(struct leaf_namer *namer)
{
	TRY(relay_wait(&namer->relay));
	TRY(count_batch(namer->profile, &namer->for_caller));
	return relay_pass(&namer->relay);
}

struct tacho_error *leaf_namer_add(struct leaf_namer *namer, const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	struct image *image = resolved->leaf_image;
	size_t slot = image ? (size_t)image->index + 1 : 0, size;
	struct leaf_batch *batch = namer->relay.held;
	struct object *object = NULL;
	struct totals totals;

	TRY(VEC_EXTEND_TO(&namer->routes, slot + 1));
	if (UNLIKELY(!namer->routes.items[slot])) {
		if (image && !image->only_symbol.name)
			TRY(image_object(namer->profile->stream->table, image, &object));
		namer->routes.items[slot] =
			object && object_stands_alone(object) ? ROUTE_TO_STAGE : ROUTE_TO_CALLER;
		batch->has_new_objects = true;
	}
	batch = namer->routes.items[slot] == ROUTE_TO_STAGE ? batch : &namer->for_caller;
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
	TRY(relay_wait(&namer->relay));
	TRY(count_batch(namer->profile, &namer->for_caller));
	return count_batch(namer->profile, namer->relay.held);
}

void leaf_namer_free(struct leaf_namer *namer)
{
	struct leaf_batch *batches[] = {&namer->for_caller, &namer->batches[0], &namer->batches[1]};

	relay_free(&namer->relay);
	for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
		VEC_FREE(&batches[i]->leaves);
		VEC_FREE(&batches[i]->values);
	}
	VEC_FREE(&namer->routes);
}
