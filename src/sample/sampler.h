/*
 * The live source of records. Open it, synthesize what already exists, enable it, then wait and
 * read in turn. Each read is a round, in the sense of perfdata/order.h.
 */
#pragma once

#include "sample/selection.h"
#include "sample/sink.h"

#include <poll.h>

struct sampler;

/* All but the first are those of --wall. */
enum event_purpose {
	PURPOSE_ASKED_FOR,
	PURPOSE_WAITS,         /* the stack and the registers at each switch */
	PURPOSE_WAKES,         /* the target's wake-ups, with its stacks */
	PURPOSE_ALL_WAKES,     /* the whole machine's, with the kernel's part of the stack */
	PURPOSE_BARE_SWITCHES, /* the whole machine's, with no stack, once the sampler is widened */
	PURPOSE_BARE_WAKES,
};

static inline bool purpose_is_bare(enum event_purpose purpose)
{
	return purpose == PURPOSE_BARE_SWITCHES || purpose == PURPOSE_BARE_WAKES;
}

/* All of these must outlive the sampler, which changes the events and the target's threads. */
struct sampler_setup {
	struct machine *machine;
	struct event_list *events;
	struct target *target; /* a command must be held, and added with target_add_thread */
	struct user_selection selection;
	const struct sampling_options *options;
	const struct notes *notes;
	const char *command; /* the first word of one that is held; may be NULL */
	bool wants_clocks;   /* as sampler_read_clocks reads them */
	bool default_events; /* any failure to sample cycles falls back to the CPU clock */
	bool delayed;        /* a command's events wait for sampler_enable, not for its exec */
};

/*
 * Opens the events, disabled, and adds them to `info` in the list's order, with the machine's
 * names, PMUs and core types. Processes and their mappings are followed from now on.
 */
MUST_CHECK struct tacho_error *sampler_open(const struct sampler_setup *setup,
					    struct recording_info *info, struct sampler **sampler);
void sampler_close(struct sampler *sampler);
DEFINE_AUTO(struct sampler, sampler_close)

/* Work on samples that the threads which read the rings do, where there are such threads. */
struct sample_digester {
	/* Before each pass, on the sampler's thread. */
	struct tacho_error *(*prepare)(void *context, size_t readers);
	/* Appends the sample, or one that stands for it. Readers are numbered from 0. */
	struct tacho_error *(*digest)(void *context, size_t reader, const struct record *sample,
				      struct out *out);
	void *context;
};

/* Lets threads read the rings, as --threads or the load asks. The digester may be all zeros. */
MUST_CHECK struct tacho_error *sampler_use_threads(struct sampler *sampler,
						   struct sample_digester digester);

/* Starts or stops the events of that name, or all for NULL. Fails if none has the name. */
MUST_CHECK struct tacho_error *sampler_enable(struct sampler *sampler, const char *name, bool on);
/* Stops every event at the end of a recording. */
MUST_CHECK struct tacho_error *sampler_stop(struct sampler *sampler);

/* Sets the info's moment on the wall clock and on the samples', which drift apart. */
void sampler_read_clocks(struct sampler *sampler);

/* Describes the kernel, its modules and the target's processes, in records whose time is 0. */
MUST_CHECK struct tacho_error *sampler_synthesize(struct sampler *sampler,
						  const struct record_sink *sink);

/* Polls the rings together with the caller's descriptors, whose `revents` it sets. */
MUST_CHECK struct tacho_error *sampler_wait(struct sampler *sampler, struct pollfd *others,
					    size_t other_count, int timeout_ms);
/* Hands over what is in the rings, unsorted. Overwritten rings are left alone. */
MUST_CHECK struct tacho_error *sampler_read(struct sampler *sampler,
					    const struct record_sink *sink);
/* Hands over the newest samples of the overwritten rings. */
MUST_CHECK struct tacho_error *sampler_snapshot(struct sampler *sampler,
						const struct record_sink *sink);
/* Asks the kernel what was lost since the last call, and hands it over as records. */
MUST_CHECK struct tacho_error *sampler_settle_losses(struct sampler *sampler,
						     const struct record_sink *sink);

/*
 * Events that follow tasks are rescheduled at each of their switches, which costs more than all the
 * records. Widening replaces them, for good, by events on whole CPUs, and starts the bare ones.
 * From *time on, other programs' samples come too, but not their processes and mappings.
 */
bool sampler_may_widen(const struct sampler *sampler);
MUST_CHECK struct tacho_error *sampler_widen(struct sampler *sampler, uint64_t *time);
/* Has a widened sampler, or one that is about to be, sample one in so many such events. */
MUST_CHECK struct tacho_error *sampler_set_period(struct sampler *sampler,
						  enum event_purpose purpose, uint64_t period);

struct sampler_totals {
	uint64_t lost_samples;
	uint64_t lost_side_band; /* records of processes and mappings */
	uint64_t unsure_samples; /* left out by -u, since their user could not be read in time */
	uint64_t throttles;
	uint64_t truncated_aux; /* times that an AUX area was full */
	size_t ring_pages;
	size_t most_readers; /* 0: the sampler's own thread has read every ring */
};

const struct sampler_totals *sampler_totals(const struct sampler *sampler);

enum event_purpose sampler_event_purpose(const struct sampler *sampler, size_t index);
/* Whether the stack copies of the event at that index are for CALL_GRAPH_UNWIND. */
bool sampler_event_unwinds(const struct sampler *sampler, size_t index);
/*
 * Whether its samples are to be overwritten, but only once they are unwound: they come from
 * sampler_read, and the reader keeps the newest, up to sampler_kept_bytes for all such events.
 */
bool sampler_event_keeps_newest(const struct sampler *sampler, size_t index);
size_t sampler_kept_bytes(const struct sampler *sampler);
