/* Turns a sampler's records into one recording, or a series of them. */
#pragma once

#include "sample/sampler.h"
#include "stream/trust.h"

struct recorder;
struct runtime_care;

struct recorder_options {
	const char *path; /* "-": standard output */
	char *const *command_line;
	const char *metric_definitions; /* go at the start of each file; may be NULL */
	struct runtime_care *runtimes;  /* may be NULL */
	int compression_level;
	bool no_build_ids;
	bool no_capture;       /* leaves the store of objects alone */
	uint64_t flush_period; /* 0: so that a kill loses under a second */
	bool timestamped;      /* each finished file gets the time after its name */
};

struct recorder_totals {
	struct sampler_totals sampler;
	struct trust trust; /* as a reader of every file would count it, but without names */
	uint64_t bytes;
};

/* Opens the events and a draft of the file, and describes what exists already. The options must
 * outlive the recorder. */
MUST_CHECK struct tacho_error *recorder_open(const struct sampler_setup *setup,
					     const struct recorder_options *options,
					     struct recorder **recorder);
void recorder_close(struct recorder *recorder);
DEFINE_AUTO(struct recorder, recorder_close)

struct sampler *recorder_sampler(struct recorder *recorder);

/* Call it once the command runs: the file takes its name. */
MUST_CHECK struct tacho_error *recorder_start(struct recorder *recorder);
/* As sampler_enable, once it has started. No wait lasts through a pause of all events. */
MUST_CHECK struct tacho_error *recorder_enable(struct recorder *recorder, const char *name,
					       bool on);
/* Waits as sampler_wait does, but never so long that the file falls behind, and records. */
MUST_CHECK struct tacho_error *recorder_step(struct recorder *recorder, struct pollfd *others,
					     size_t other_count, int timeout_ms);
/* Finishes the file and starts the next, at that path or else at the options'. */
MUST_CHECK struct tacho_error *recorder_switch(struct recorder *recorder, const char *path);
/* Writes what the overwritten rings hold. */
MUST_CHECK struct tacho_error *recorder_snapshot(struct recorder *recorder);
/* Stops the events and finishes the file. */
MUST_CHECK struct tacho_error *recorder_finish(struct recorder *recorder);

/* After that, and once the command has ended: removes what runtimes wrote for the recording. */
MUST_CHECK struct tacho_error *recorder_tidy(struct recorder *recorder);

/* The name of the file that was finished last, valid until the next one is. */
const char *recorder_finished_path(const struct recorder *recorder);
/* The size of the file that is being written. */
uint64_t recorder_file_size(const struct recorder *recorder);
struct recorder_totals recorder_totals(const struct recorder *recorder);
