/* Which row of a histogram a bucket's frame belongs in, as the packed values of the sort keys. */
#pragma once

#include "profile/histogram.h"

/* For one thread. */
struct key_maker {
	struct profile *profile;
	const struct event_view *view;
	struct histogram_options options;
	int places[SORT_KEY_LIMIT]; /* of the keys among the profile's, or -1 */
	uint64_t values[SORT_KEY_LIMIT];
};

void key_maker_start(struct key_maker *maker, const struct histogram *histogram);
void key_maker_enter_bucket(struct key_maker *maker, const struct bucket *bucket);
/* For a frame of that bucket, in up to PACKED_VALUES_LIMIT bytes. */
MUST_CHECK struct tacho_error *key_maker_pack(struct key_maker *maker, uint32_t frame,
					      uint8_t *bytes, uint16_t *size, bool *shown);

struct leaf_key {
	uint32_t bucket, hash;
	uint16_t size;
	bool shown;
};

/* The keys of the leaves of some buckets, which are all that the histogram takes among them. */
struct leaf_key_batch {
	VEC(struct leaf_key) keys;
	VEC(uint8_t) bytes; /* each key's in turn */
};

/* Makes the next batch on a second thread. Start `maker`, and zero the rest. */
struct leaf_keys {
	struct leaf_key_batch ready;
	bool is_making;
	char apart[CACHE_LINE];
	struct key_maker maker;
	struct leaf_key_batch next;
	size_t buckets_done;
	struct worker worker;
};

/* Replaces `ready` with the next batch, which is empty at the end. */
MUST_CHECK struct tacho_error *leaf_keys_advance(struct leaf_keys *keys);
void leaf_keys_free(struct leaf_keys *keys);
