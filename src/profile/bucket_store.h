/* Totals by key, added up in batches so that cache misses overlap, and on a second thread. */
#pragma once

#include "base/intern.h"
#include "base/relay.h"

struct totals {
	uint64_t samples, period, weight;
};

static inline void totals_add(struct totals *sum, const struct totals *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->weight += part->weight;
}

/* For each sample its totals, its key's size, and the key. */
enum { QUEUED_HEAD_WORDS = 4, QUEUED_WORDS_LIMIT = 65536 };

/* All zeros is an empty one. Read `keys` and `totals` only after bucket_store_flush. */
struct bucket_store {
	u64_vec filling;
	char apart[CACHE_LINE]; /* the relay's stage writes what follows */
	u64_vec counting;
	struct interner keys;
	VEC(struct totals) totals;
	struct relay relay;
};

/* Room for a key of that many words, or NULL when memory runs out. */
static inline uint64_t *bucket_store_reserve(struct bucket_store *store, size_t words)
{
	struct tacho_error *error = VEC_RESERVE(&store->filling, QUEUED_HEAD_WORDS + words);

	return error ? NULL : store->filling.items + store->filling.count + QUEUED_HEAD_WORDS;
}

MUST_CHECK struct tacho_error *bucket_store_hand_over(struct bucket_store *store);

/* Adds the totals to the key that was just written there. */
MUST_CHECK static inline struct tacho_error *bucket_store_add(struct bucket_store *store,
							      size_t key_size, struct totals totals)
{
	uint64_t *head = store->filling.items + store->filling.count;

	head[0] = totals.samples;
	head[1] = totals.period;
	head[2] = totals.weight;
	head[3] = key_size;
	store->filling.count += QUEUED_HEAD_WORDS + align_up(key_size, 8) / 8;
	return store->filling.count < QUEUED_WORDS_LIMIT ? NULL : bucket_store_hand_over(store);
}

MUST_CHECK struct tacho_error *bucket_store_flush(struct bucket_store *store);
void bucket_store_free(struct bucket_store *store);
