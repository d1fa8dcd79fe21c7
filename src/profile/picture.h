/* A recording as stacks with weights: what flame graphs and exports are drawn from. */
#pragma once

#include "profile/replay.h"
#include "profile/timeline.h"

/* All zeros is an empty one. Open and start the replay, and then load the rest. */
struct picture {
	struct replay replay;
	struct profile *profile;
	struct timeline timeline;
	struct weighings weighings;
	const struct weighing *weighing; /* the chosen one */
};

struct picture_options {
	struct timeline_options timeline;
	struct weighing_options weighing;
	const char *event; /* NULL: the usual choice */
	/* May be NULL. It takes the place of profile_count. */
	struct tacho_error *(*count)(void *context, struct profile *profile,
				     const struct resolved_sample *resolved);
	void *context;
	bool skips_stacks;
};

MUST_CHECK struct tacho_error *picture_load(struct picture *picture,
					    const struct picture_options *options);
void picture_free(struct picture *picture);

static inline const struct recording_info *picture_info(const struct picture *picture)
{
	return picture->replay.resolver->info;
}

/* The recorded command, without the recorder's own words where those can be told. */
void picture_title(const struct picture *picture, struct out *out);
