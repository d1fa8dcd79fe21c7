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

static struct tacho_error *end_run(struct leaf_namer *namer, uint32_t leaf)
{
	const struct leaf_run *run = &namer->runs.items[leaf];
	struct bucket bucket = {.event = run->event,
				.leaf = leaf,
				.values = (const uint8_t *)&run->values,
				.stack = &leaf,
				.depth = 1,
				.totals = run->totals};

	return run->totals.samples
		       ? profile_queue_bucket(namer->profile, &bucket, sizeof(run->values))
		       : NULL;
}

/* Most samples then cost one addition and no hashing. */
static inline struct tacho_error *count_leaf(struct leaf_namer *namer,
					     const struct unnamed_leaf *leaf, const uint8_t *values)
{
	struct totals totals = {.samples = 1, .period = leaf->period, .weight = leaf->weight};
	struct leaf_run *run = &namer->runs.items[leaf->frame], next = {.event = leaf->event};

	if (leaf->values_size > sizeof(next.values))
		return profile_queue_bucket(namer->profile,
					    &(struct bucket){.event = leaf->event,
							     .leaf = leaf->frame,
							     .values = values,
							     .stack = &leaf->frame,
							     .depth = 1,
							     .totals = totals},
					    leaf->values_size);
	memcpy(&next.values, values, sizeof(next.values));
	if (run->event != next.event || run->values != next.values) {
		TRY(end_run(namer, leaf->frame));
		*run = next;
	}
	totals_add(&run->totals, &totals);
	return NULL;
}

static struct tacho_error *count_batch(void *context, void *passed)
{
	struct leaf_namer *namer = context;
	struct stream *stream = namer->profile->stream;
	struct leaf_batch *batch = passed;
	struct unnamed_leaf *leaves = batch->leaves.items;
	const uint8_t *values = batch->values.items;
	size_t count = batch->leaves.count;
	struct mapping mapping = {0};
	struct place place = {0};

	for (size_t i = 0; batch->has_new_objects && i < count; i++)
		object_prefetch(leaves[i].image->object);
	for (size_t i = 0; i < count; i++) {
		bool named;

		if (i + FETCH_AHEAD < count) {
			set_place(&place, &mapping, &leaves[i + FETCH_AHEAD]);
			frames_prefetch(&stream->frames, &place);
		}
		set_place(&place, &mapping, &leaves[i]);
		TRY(frames_find(&stream->frames, &place, &leaves[i].frame, &named));
		TRY(trust_add_leaf(&stream->trust, leaves[i].event, leaves[i].image, named));
	}
	TRY(VEC_EXTEND_TO(&namer->runs, stream->frames.frames.count));
	for (size_t i = 0; i < count; values += leaves[i++].values_size) {
		PREFETCH_WHOLE(
			&namer->runs.items[leaves[MIN(i + 2 * FETCH_AHEAD, count - 1)].frame]);
		TRY(count_leaf(namer, &leaves[i], values));
	}
	batch->leaves.count = batch->values.count = 0;
	batch->has_new_objects = false;
	return NULL;
}

bool leaf_namer_start(struct leaf_namer *namer, struct profile *profile, struct stream_needs *needs)
{
	namer->profile = profile;
	namer->relay = (struct relay){.stage = count_batch,
				      .context = namer,
				      .held = &namer->batches[0],
				      .passed = &namer->batches[1]};
	needs->leaves_unnamed =
		!needs->stacks && !recording_may_have_interpreter(profile->stream->info);
	for (size_t i = 0; i < profile->keys.count; i++)
		needs->leaves_unnamed &=
			!profile->keys.items[i]->looks_up_addresses && !profile->counts_branches;
	return needs->leaves_unnamed;
}

static struct tacho_error *hand_over(struct leaf_namer *namer)
{
	TRY(relay_wait(&namer->relay));
	TRY(count_batch(namer, &namer->for_caller));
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
	TRY(count_batch(namer, &namer->for_caller));
	TRY(count_batch(namer, namer->relay.held));
	for (uint32_t leaf = 0; leaf < namer->runs.count; leaf++)
		TRY(end_run(namer, leaf));
	VEC_FREE(&namer->runs);
	return NULL;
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
	VEC_FREE(&namer->runs);
}
