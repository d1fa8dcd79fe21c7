/* The one number that a sample counts for in a picture, an export or a comparison. */
#pragma once

#include "profile/event_view.h"

/* Samples of one event. The squares tell how much chance there is in the sum. */
struct period_tally {
	uint64_t samples, period;
	double period_squares;
};

/* Samples in a weighing's unit: the sum of their weights, and of the weights' squares. */
struct amount {
	double sum, squares;
};

/* At most one of the two factors is set; neither for an event that does not count. */
struct event_weight {
	double per_sample, per_period;
	const char *core_type; /* NULL unless the event is one of a merged view's */
};

struct weighing {
	const char *name;      /* what --event takes */
	const char *measure;   /* what the weights are, as in "cycles on cpu_atom" */
	const char *core_type; /* set where this is one core type's part of a merged weighing */
	size_t whole;          /* the index of that weighing, or its own */
	const struct event_attr *attr; /* of its first event */
	bool is_merged, in_nanoseconds;
	bool is_off_cpu; /* a sample stands for the wait that ends at its time */
	uint64_t samples;
	struct event_weight *events; /* by the recording's index */
};

struct weighing_options {
	enum hybrid_merge merge;
	bool counts_samples; /* every sample weighs 1 */
};

/* All zeros is an empty list. Each merged weighing is followed by its parts. */
struct weighings {
	VEC(struct weighing) list;
	struct event_views views;
	struct arena arena;
};

static inline void period_tally_add(struct period_tally *tally, uint64_t period)
{
	tally->samples++;
	tally->period += period;
	tally->period_squares += (double)period * (double)period;
}

static inline void amount_add(struct amount *sum, struct amount part)
{
	sum->sum += part.sum;
	sum->squares += part.squares;
}

static inline bool weighing_counts(const struct weighing *weighing, size_t event)
{
	return weighing->events[event].per_sample || weighing->events[event].per_period;
}

static inline double weigh_sample(const struct weighing *weighing, size_t event, uint64_t period)
{
	return weighing->events[event].per_sample +
	       weighing->events[event].per_period * (double)period;
}

struct amount weigh_tally(const struct weighing *weighing, size_t event,
			  const struct period_tally *tally);

/* Adds a sample to the profile's totals, which is all that weighings need, and to no bucket. */
MUST_CHECK struct tacho_error *profile_count(struct profile *profile,
					     const struct resolved_sample *resolved);

/* Events without samples are left out, unless no event has any. The list is never empty. */
MUST_CHECK struct tacho_error *weighings_build(const struct profile *profile,
					       const struct weighing_options *options,
					       const struct notes *notes,
					       struct weighings *weighings);
void weighings_free(struct weighings *weighings);

/* By name, with or without modifiers. NULL picks merged instructions, or else the first event. */
MUST_CHECK struct tacho_error *weighings_choose(const struct weighings *weighings, const char *name,
						const struct weighing **chosen);

/* The weighing of the same event as `other`, which is another recording's, or NULL. */
const struct weighing *weighings_match(const struct weighings *weighings,
				       const struct weighing *other);

/* The names with commas between them, but for the parts of merged ones. `except` may be NULL. */
void weighings_list(const struct weighings *weighings, const struct weighing *except,
		    struct out *out);

/* As "1.25 s" or "3.40 G". */
void out_weight(struct out *out, const struct weighing *weighing, double weight);
