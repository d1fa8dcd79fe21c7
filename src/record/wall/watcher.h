/*
 * The recorder's part of --wall. It looks in /proc for what the kernel's records leave out, writes
 * that as notes, and picks the wake-ups that concern the target from those of the whole machine.
 */
#pragma once

#include "sample/sampler.h"
#include "stream/stream.h"

/* The most that may pass between steps, so that a look finds what the record meant. */
enum { WATCHER_PERIOD_MS = 20 };

struct watcher;

/* The stream is the recorder's own, and it and the rest must outlive the watcher. */
MUST_CHECK struct tacho_error *watcher_create(const struct sampler_setup *setup,
					      struct sampler *sampler, struct stream *stream,
					      const struct record_sink *sink,
					      struct watcher **watcher);
void watcher_destroy(struct watcher *watcher);
DEFINE_AUTO(struct watcher, watcher_destroy)

/* Takes each record as it comes from its ring. */
MUST_CHECK struct tacho_error *watcher_glance(struct watcher *watcher, const struct record *record);
/* Takes each again in time order, and says whether to store it. */
MUST_CHECK struct tacho_error *watcher_admit(struct watcher *watcher,
					     const struct stream_event *event, bool *is_wanted);
/* False only for another program's thread, of which a widened sampler has samples too. */
bool watcher_follows(const struct watcher *watcher, pid_t tid);
/* After each pass over the rings. Everything up to `stored_until` has gone to the sink. */
MUST_CHECK struct tacho_error *watcher_step(struct watcher *watcher, uint64_t stored_until);

/* At the start of each file, once the stream has taken in what exists already. */
MUST_CHECK struct tacho_error *watcher_begin(struct watcher *watcher, bool is_paused);
/* Just before the events stop, at the end of a file too, and just after they start again. */
MUST_CHECK struct tacho_error *watcher_pause(struct watcher *watcher);
MUST_CHECK struct tacho_error *watcher_resume(struct watcher *watcher);
