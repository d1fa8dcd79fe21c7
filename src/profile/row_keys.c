#include "profile/row_keys.h"

enum { BATCH_KEYS = 4096 };

void key_maker_start(struct key_maker *maker, const struct histogram *histogram)
{
	*maker = (struct key_maker){.profile = histogram->profile,
				    .view = histogram->view,
				    .options = histogram->options};
	for (size_t i = 0; i < maker->options.keys.count; i++)
		maker->places[i] =
			key_list_find(&maker->profile->keys, maker->options.keys.items[i]);
}

static bool takes_bucket(const struct key_maker *maker, const struct bucket *bucket)
{
	for (size_t i = 0; i < maker->options.zoom_count; i++) {
		const struct zoom *zoom = &maker->options.zooms[i];
		int place = key_list_find(&maker->profile->keys, zoom->key);

		if (place >= 0 && packed_number_at(bucket->values, (size_t)place) != zoom->value)
			return false;
	}
	return view_member_of(maker->view, bucket->event) >= 0;
}

void key_maker_enter_bucket(struct key_maker *maker, const struct bucket *bucket)
{
	uint64_t values[SORT_KEY_LIMIT];

	unpack_numbers(bucket->values, values, maker->profile->keys.count);
	for (size_t i = 0; i < maker->options.keys.count; i++)
		maker->values[i] = maker->places[i] < 0 ? 0 : values[maker->places[i]];
}

static inline struct tacho_error *frame_is_shown(const struct key_maker *maker, uint32_t frame,
						 bool *shown)
{
	const struct function *function = frame_function(&maker->profile->resolver->frames, frame);

	*shown = !function->hidden && (function->name || !maker->options.hides_unnamed);
	for (size_t i = 0; *shown && i < maker->options.zoom_count; i++) {
		const struct zoom *zoom = &maker->options.zooms[i];
		uint64_t value = zoom->value;

		if (zoom->key->of_frame)
			TRY(zoom->key->of_frame(maker->profile, frame, &value));
		*shown = value == zoom->value;
	}
	return NULL;
}

struct tacho_error *key_maker_pack(struct key_maker *maker, uint32_t frame, uint8_t *bytes,
				   uint16_t *size, bool *shown)
{
	const struct key_list *keys = &maker->options.keys;
	uint8_t *end = bytes;

	TRY(frame_is_shown(maker, frame, shown));
	for (size_t i = 0, count = *shown ? keys->count : 0; i < count; i++) {
		if (keys->items[i]->of_frame)
			TRY(keys->items[i]->of_frame(maker->profile, frame, &maker->values[i]));
		end = pack_number(end, maker->values[i]);
	}
	*size = (uint16_t)(end - bytes);
	return NULL;
}

static struct tacho_error *make_batch(void *context)
{
	struct leaf_keys *all = context;
	struct leaf_key_batch *batch = &all->next;
	const struct profile *profile = all->maker.profile;
	const uint8_t *bytes;

	batch->keys.count = batch->bytes.count = 0;
	while (batch->keys.count < BATCH_KEYS &&
	       all->buckets_done < profile->buckets.totals.count) {
		uint32_t index = (uint32_t)all->buckets_done++;
		struct bucket bucket = profile_bucket(profile, index);

		bucket_store_prefetch(&profile->buckets, index);
		if (!takes_bucket(&all->maker, &bucket))
			continue;
		TRY(VEC_RESERVE(&batch->keys, 1));
		TRY(VEC_RESERVE(&batch->bytes, PACKED_VALUES_LIMIT));
		struct leaf_key *key = &batch->keys.items[batch->keys.count++];

		key->bucket = index;
		key_maker_enter_bucket(&all->maker, &bucket);
		TRY(key_maker_pack(&all->maker, bucket.leaf,
				   batch->bytes.items + batch->bytes.count, &key->size,
				   &key->shown));
		batch->bytes.count += key->size;
	}
	/* Later, since reading back what was just stored byte by byte stalls the CPU. */
	bytes = batch->bytes.items;
	VEC_FOREACH(key, &batch->keys) {
		key->hash = intern_hash(bytes, key->size);
		bytes += key->size;
	}
	return NULL;
}

/* A key that needs addresses reads debug information, and adds to the profile's texts. */
static bool only_reads(const struct histogram_options *options)
{
	if (key_list_needs_addresses(&options->keys))
		return false;
	for (size_t i = 0; i < options->zoom_count; i++)
		if (options->zooms[i].key->needs_addresses)
			return false;
	return true;
}

struct tacho_error *leaf_keys_advance(struct leaf_keys *keys)
{
	TRY(keys->is_making ? worker_wait(&keys->worker) : make_batch(keys));
	struct leaf_key_batch used = keys->ready;

	keys->ready = keys->next;
	keys->next = used;
	keys->is_making = keys->buckets_done < keys->maker.profile->buckets.totals.count &&
			  only_reads(&keys->maker.options);
	if (keys->is_making)
		worker_begin(&keys->worker, make_batch, keys);
	return NULL;
}

void leaf_keys_free(struct leaf_keys *keys)
{
	worker_free(&keys->worker);
	VEC_FREE(&keys->ready.keys);
	VEC_FREE(&keys->ready.bytes);
	VEC_FREE(&keys->next.keys);
	VEC_FREE(&keys->next.bytes);
}
