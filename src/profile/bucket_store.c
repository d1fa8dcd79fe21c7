#include "profile/bucket_store.h"

enum { PREFETCHED_KEYS = 64 };

static struct tacho_error *count_keys(struct bucket_store *store, const struct interned *keys,
				      size_t count)
{
	uint32_t ids[PREFETCHED_KEYS];

	intern_prefetch(&store->keys, keys, count, ids);
	for (size_t i = 0; i < count; i++)
		if (ids[i] < store->totals.count)
			prefetch(&store->totals.items[ids[i]]);
	for (size_t i = 0; i < count; i++) {
		const uint64_t *head = (const uint64_t *)keys[i].bytes - QUEUED_HEAD_WORDS;

		TRY(intern(&store->keys, keys[i].bytes, keys[i].size, &ids[i]));
		TRY(VEC_EXTEND_TO(&store->totals, (size_t)ids[i] + 1));
		totals_add(
			&store->totals.items[ids[i]],
			&(struct totals){.samples = head[0], .period = head[1], .weight = head[2]});
	}
	return NULL;
}

static struct tacho_error *count_batch(void *context, UNUSED void *batch)
{
	struct bucket_store *store = context;
	struct interned keys[PREFETCHED_KEYS];

	for (size_t next = 0; next < store->counting.count;) {
		size_t count = 0;

		for (; count < PREFETCHED_KEYS && next < store->counting.count; count++) {
			const uint64_t *key = store->counting.items + next + QUEUED_HEAD_WORDS;

			keys[count] = (struct interned){.bytes = key, .size = key[-1]};
			next += QUEUED_HEAD_WORDS + align_up(key[-1], 8) / 8;
		}
		TRY(count_keys(store, keys, count));
	}
	return NULL;
}

static struct tacho_error *swap_batches(struct bucket_store *store)
{
	TRY(relay_wait(&store->relay));
	u64_vec counted = store->counting;

	store->counting = store->filling;
	store->filling = counted;
	store->filling.count = 0;
	return NULL;
}

struct tacho_error *bucket_store_hand_over(struct bucket_store *store)
{
	TRY(swap_batches(store));
	store->relay.stage = count_batch;
	store->relay.context = store;
	return relay_pass(&store->relay);
}

struct tacho_error *bucket_store_flush(struct bucket_store *store)
{
	TRY(swap_batches(store));
	return count_batch(store, NULL);
}

void bucket_store_free(struct bucket_store *store)
{
	relay_free(&store->relay);
	VEC_FREE(&store->filling);
	VEC_FREE(&store->counting);
	VEC_FREE(&store->totals);
	interner_free(&store->keys);
}
