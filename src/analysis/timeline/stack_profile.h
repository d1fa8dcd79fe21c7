/* A recording as stacks with weights: what flame graphs and exports are drawn from. */
#pragma once

#include "analysis/timeline/wall_time.h"
#include "profile/metrics/bound.h"
#include "stream/stream.h"

/* All zeros is an empty one. Open the stream, and then load the rest. */
struct stack_profile {
	struct stream *stream;
	struct profile *profile;
	struct timeline timeline;
	struct weighings weighings;
	const struct weighing *weighing; /* the chosen one */
	struct wall_time *wall;          /* NULL unless wall time is what is weighed */
	/* The caller may fill these in, for a flame graph that is coloured by that metric. */
	struct bound_metrics metrics;
	const struct bound_metric *colour_metric;
};

struct stack_profile_options {
	struct timeline_options timeline;
	struct weighing_options weighing;
	const char *event; /* NULL: the usual choice */
	/* May be NULL. Sees each sample, which the profile has counted, with frames of that detail.
	 */
	struct tacho_error *(*on_sample)(void *context, struct profile *profile,
					 const struct resolved_sample *resolved);
	void *context;
	enum frame_detail detail;
	bool skips_stacks;
	enum choice wall;  /* by default, only where the event is WALL_EVENT */
	bool prefers_wall; /* and also for a recording of wall time, unless an event is chosen */
	bool wakers;
};

MUST_CHECK struct tacho_error *stack_profile_load(struct stack_profile *stacks,
						  const struct stack_profile_options *options);
void stack_profile_free(struct stack_profile *stacks);

static inline const struct recording_info *stack_profile_info(const struct stack_profile *stacks)
{
	return stacks->stream->info;
}

/* The recorded command, without the recorder's own words where those can be told. */
void stack_profile_title(const struct stack_profile *stacks, struct out *out);
