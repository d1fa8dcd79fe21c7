/*
 * Samples that are stored otherwise than the kernel gives them: a stack copy becomes a call chain,
 * and a context switch becomes the time that the thread was blocked.
 */
#pragma once

#include "perfdata/format/own_records.h"
#include "sample/sampler.h"

struct rewriter;

/* Whether the sampler has such events. */
bool rewriter_is_needed(const struct sampler_setup *setup, const struct sampler *sampler);
/* The attribute that describes the rewritten samples of the event at that index. */
struct event_attr rewriter_stored_attr(const struct sampler_setup *setup,
				       const struct sampler *sampler, size_t index,
				       struct event_attr attr);

/* Everything must outlive the rewriter. The sink gets the records in rounds. */
MUST_CHECK struct tacho_error *rewriter_create(const struct sampler_setup *setup,
					       struct sampler *sampler,
					       const struct recording_info *info,
					       const struct record_sink *sink,
					       struct rewriter **rewriter);
void rewriter_destroy(struct rewriter *rewriter);
DEFINE_AUTO(struct rewriter, rewriter_destroy)

/* For sampler_use_threads. The rewriter may be NULL. */
struct sample_digester rewriter_digester(struct rewriter *rewriter);
MUST_CHECK struct tacho_error *rewriter_add(struct rewriter *rewriter, const struct record *record);
/* Hands on what is ready after a pass over the rings, or with `drain` everything. */
MUST_CHECK struct tacho_error *rewriter_end_round(struct rewriter *rewriter, bool drain);
/* The time on the records' clock, which user space can read under --off-cpu and --wall. */
uint64_t rewriter_now(const struct rewriter *rewriter);
/* After each round: stores parts of long waits, and lets the watcher look. */
MUST_CHECK struct tacho_error *rewriter_follow_waits(struct rewriter *rewriter,
						     uint64_t round_began_at);
/* Stores the open waits up to that time. Unless it `forgets` them, they go on from there. */
MUST_CHECK struct tacho_error *rewriter_end_waits(struct rewriter *rewriter, uint64_t time,
						  bool forgets);
/* NULL without --wall, and for a NULL rewriter. */
struct watcher *rewriter_watcher(const struct rewriter *rewriter);
/* Between files, before the processes are described again: keeps a long run small. */
void rewriter_shed(struct rewriter *rewriter);
/* Hands on a record of how the stacks since the last one ended. */
MUST_CHECK struct tacho_error *rewriter_report_stacks(struct rewriter *rewriter);
/* Hands on the newest samples of the events that are overwritten, and then that record. */
MUST_CHECK struct tacho_error *rewriter_snapshot(struct rewriter *rewriter);
