/* Samples added up by event, stack and chosen keys, so that memory follows the distinct stacks. */
#pragma once

#include "base/packed.h"
#include "perfdata/decode/data_source.h"
#include "perfdata/decode/tracepoints.h"
#include "profile/bucket_store.h"
#include "profile/memory/memory_place.h"
#include "profile/sample_gaps.h"
#include "profile/sort_key.h"

enum {
	SORT_KEY_LIMIT = 24,
	PACKED_VALUES_LIMIT = SORT_KEY_LIMIT * PACKED_NUMBER_LIMIT + sizeof(uint32_t),
};

struct key_list {
	const struct sort_key *items[SORT_KEY_LIMIT];
	size_t count;
};

/* The key's place in the list, or -1. */
int key_list_find(const struct key_list *keys, const struct sort_key *key);
bool key_list_needs_addresses(const struct key_list *keys);
/* Does nothing if the list has it. */
MUST_CHECK struct tacho_error *key_list_add(struct key_list *keys, const struct sort_key *key);

/* Adds the keys that a browser zooms by. */
MUST_CHECK struct tacho_error *key_list_add_zooms(struct key_list *keys);

struct profile_event {
	struct totals totals; /* hidden samples too */
	uint32_t pmu;         /* in profile.texts */
	struct sample_gaps gaps;
};

/* The samples that share an event, a stack and the value of every key. */
struct bucket {
	uint32_t event, leaf;
	const uint8_t *values; /* packed: one for each of profile.keys */
	const uint32_t *stack; /* leaf first */
	size_t depth;
	struct totals totals;
};

/* What the keys of memory share for one sample, so that it is worked out once. */
struct memory_memo {
	uint64_t source_word;
	struct data_source source;
	bool has_source;
	uint64_t sample_number, address; /* of `place` */
	struct data_place place;
	const char *object_name;
	uint64_t object_value;
};

struct profile_options {
	struct key_list keys;  /* every key of samples that a histogram will group or zoom by */
	uint64_t time_quantum; /* for the `time` key, in ns; 0: a tenth of a second */
	bool full_source_paths, nanoseconds;
	bool weighs_by_latency; /* a sample's weight or 1, or a branch's cycles, is its period */
	const struct bound_metrics *metrics; /* that its rows will show; may be NULL */
};

struct profile {
	struct stream *stream;
	struct key_list keys; /* those of samples only */
	bool counts_branches, weighs_by_latency, full_source_paths, nanoseconds;
	const struct bound_metrics *metrics;   /* NULL if there are none */
	const struct parallelism *parallelism; /* NULL unless a report follows it */
	bool weighs_wall_time;                 /* by that, and in place of a sample's own weight */
	uint64_t time_quantum;
	VEC(struct profile_event)
	events; /* by the recording's index, as far as samples were seen */

	struct interner texts;
	struct map source_texts;
	struct out scratch;
	struct memory_memo memory;
	struct type_memo *types; /* NULL until a key asks for a type */

	char apart[CACHE_LINE]; /* a leaf_namer's thread writes what follows */
	struct bucket_store buckets;
};

/* The stream must outlive the profile. */
MUST_CHECK struct tacho_error *profile_create(struct stream *stream,
					      const struct profile_options *options,
					      struct profile **profile);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(struct profile, profile_destroy)

/* The sample shows only after profile_flush. */
MUST_CHECK struct tacho_error *profile_queue(struct profile *profile,
					     const struct resolved_sample *resolved);
MUST_CHECK struct tacho_error *profile_flush(struct profile *profile);

/*
 * The two halves of profile_queue without branches, which two threads may run. The first needs no
 * frames, and packs the values of a sample that is not hidden, padded with zeros to the size.
 */
MUST_CHECK struct tacho_error *profile_take_sample(struct profile *profile,
						   const struct resolved_sample *resolved,
						   struct totals *totals, uint8_t *values,
						   size_t *values_size);
MUST_CHECK struct tacho_error *
profile_queue_bucket(struct profile *profile, const struct bucket *bucket, size_t values_size);

/* For index 0 up to profile.buckets.totals.count. Its pointers are valid until profile_decay. */
struct bucket profile_bucket(const struct profile *profile, size_t index);

/* Scales every count by a factor from 0 to 1, and drops the buckets that no longer matter. */
MUST_CHECK struct tacho_error *profile_decay(struct profile *profile, double factor);

/* The value that format_text_key() prints as this text. */
MUST_CHECK struct tacho_error *profile_text(struct profile *profile, const char *text,
					    uint64_t *value);

/* Zeros for an event without samples. */
struct totals profile_event_totals(const struct profile *profile, size_t event);

/* The CPU time that one sample of the event stands for, estimated in nanoseconds. */
double profile_sample_time(const struct profile *profile, size_t event);
