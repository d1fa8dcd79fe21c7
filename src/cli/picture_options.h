/* The options and the loading that 'export', 'diff' and 'profile' share. */
#pragma once

#include "cli/recording_options.h"
#include "profile/picture.h"

struct picture_arguments {
	struct recording_arguments recording;
	const char *event;
	bool counts_samples;
};

/* With offsets in that struct. */
extern const struct option weighing_options[];

/* `options` says what to keep, and gets the rest from the arguments. */
MUST_CHECK struct tacho_error *open_picture(const struct picture_arguments *arguments,
					    struct picture_options options,
					    const struct notes *notes, struct picture *picture);
