/* A recording, read from start to end as resolved samples. */
#pragma once

#include "perfdata/read/reader.h"
#include "stream/resolver.h"

#define AUTO_REPLAY AUTO(replay_close)

/* All zeros is a closed one. */
struct replay {
	struct reader *reader;
	struct resolver *resolver; /* NULL until replay_start */
	const char *path;
	bool skips_trace; /* the user knows that hardware trace is not decoded */
	/* May be NULL. Sees each record other than a sample, once the resolver has taken it in. */
	struct tacho_error *(*on_record)(void *context, const struct record *record);
	void *context;
	bool ended;
};

/* Two steps, so that the options can depend on reader_info(). The path must outlive the replay. */
MUST_CHECK struct tacho_error *replay_open(struct replay *replay, const char *path,
					   const struct notes *notes);
MUST_CHECK struct tacho_error *replay_start(struct replay *replay,
					    const struct resolver_options *options);
void replay_close(struct replay *replay);

/* The next sample, hidden ones too, valid until the next call; NULL at the end. */
MUST_CHECK struct tacho_error *replay_next(struct replay *replay,
					   const struct resolved_sample **resolved);

/* From 0 to 1; 0 for a pipe. */
double replay_progress(const struct replay *replay);

/* Sends the notes of trust_state() for what has been read. */
void replay_state_trust(const struct replay *replay, const struct notes *notes);

bool recording_has_stacks(const struct recording_info *info);
