/*
 * Adds Python's frames to a sampler's samples. A BPF program writes them into the ring just before
 * each sample, so the two are paired by their place and never by a guess.
 *
 * Every function takes a NULL python_sampler, which a sampler without user stacks has.
 */
#pragma once

#include "sample/sink.h"

struct channel;
struct outlet;
struct python_sampler;
struct sampler;

/* Once the sampler has its channels, and before it opens them. `command` may be NULL. */
MUST_CHECK struct tacho_error *python_sampler_create(struct sampler *sampler, const char *command,
						     struct python_sampler **python);
void python_sampler_destroy(struct python_sampler *python);
/* Whether any process has been found to run Python. */
bool python_sampler_has_started(const struct python_sampler *python);
/* For each event, as soon as it is open. */
void python_sampler_attach(struct python_sampler *python, const struct channel *channel, int fd);

/* Whether the record is the BPF program's, and no sample. Any thread may ask. */
bool python_sampler_owns(const struct python_sampler *python,
			 const struct perf_event_header *header);
/* Sees each record of a ring, and may replace it, or take it and leave NULL. */
MUST_CHECK struct tacho_error *python_sampler_take(struct python_sampler *python,
						   const struct outlet *outlet,
						   const struct perf_event_header **header,
						   const struct record_sink *sink);
/* A sink that sees the records which describe running processes on their way to the given one. */
const struct record_sink *python_sampler_watch(struct python_sampler *python,
					       const struct record_sink *sink);
/* For the start of a file: all that earlier ones were told. */
MUST_CHECK struct tacho_error *python_sampler_describe(struct python_sampler *python,
						       const struct record_sink *sink);

/* How many of the program's messages the rings have lost, in all and since the last call. */
uint64_t python_sampler_lost(const struct python_sampler *python);
uint64_t python_sampler_take_lost(struct python_sampler *python);

/*
 * For a thread that is blocked, which no sample will show: appends its frames as they end a sample,
 * or nothing if it has none. The sink gets the records that name their functions.
 */
MUST_CHECK struct tacho_error *python_look_at_thread(const struct sampler *sampler, int32_t pid,
						     int32_t tid, const struct record_sink *sink,
						     struct out *frames);
