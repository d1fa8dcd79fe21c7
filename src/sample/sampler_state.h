/* What the parts of the sampler share. */
#pragma once

#include "count/open.h"
#include "perfdata/format/lost_records.h"
#include "perfdata/read/order.h"
#include "sample/attrs.h"
#include "sample/owners.h"
#include "sample/python/python_sampler.h"
#include "sample/readers/readers.h"
#include "sample/ring.h"

/*
 * The records of processes and mappings have rings of their own. A flood of samples then cannot
 * push them out, and what a ring of samples loses is samples.
 */
enum ring_kind { RING_SAMPLES, RING_OVERWRITTEN, RING_SIDE_BAND, RING_KIND_COUNT };

/* A ring, with the events that write to it. */
struct outlet {
	enum ring_kind kind;
	int cpu, tid; /* one of them is -1 */
	struct ring ring;
	int_vec fds;
	uint64_t last_time; /* of the last record that was read */
	size_t polled;      /* the tasks of the descriptors before this one have ended */
	bool has_reader;
	struct out taken; /* from the ring, by its reader */
};

enum channel_role { CHANNEL_SAMPLES, CHANNEL_SWITCHES, CHANNEL_SIDE_BAND };

/* An event, wherever it is open. Those that take no samples pass for part of the first event. */
struct channel {
	enum channel_role role;
	struct event *event;
	struct event_plan plan;
	struct recorded_event *recorded;
	int cgroup_fd;
	int_vec fds;
	int_vec spare_fds; /* the same on whole CPUs, stopped until the sampler is widened */
	u64_vec ids;
	int site_fd;             /* at the thread and CPU that are being opened */
	uint64_t lost;           /* as of the last settling */
	uint64_t lost_by_closed; /* what descriptors lost that are closed now */
	bool is_stopped;         /* by sampler_enable */
};

struct ring_sizes {
	size_t samples, side_band, aux; /* pages; no side-band pages: it shares the samples' ring */
};

/* Halves one of those that were not asked for. False if none can shrink. */
bool ring_sizes_shrink(struct ring_sizes *pages, struct ring_sizes asked);

/* All zeros: nothing was lost. */
struct losses {
	uint64_t in_rings;    /* what the sample rings have said that they lost */
	uint64_t in_hardware; /* samples that never came to a ring */
	uint64_t announced;   /* what the side-band rings have said since the last check */
	bool is_suspected; /* a ring was full at `suspected_at` or later, and nobody has checked */
	uint64_t suspected_at;
	uint64_t next_check; /* by clock_now */
};

struct widening {
	struct map spare_ids;
	struct map family; /* the target's processes, as keys; a pid leaves when another takes it */
	struct order *side_band; /* NULL until it is done */
	uint64_t at, closed_at;  /* on the records' clock; between them, both sets of events ran */
};

struct sampler {
	struct sampler_setup setup;
	struct recording_info *info;
	struct event_opener opener;
	struct event side_band, switches;
	VEC(struct channel) channels; /* the list's events in order, then those two */
	VEC(struct outlet) outlets;
	struct map outlet_by_site;
	struct ring_sizes pages;
	bool lacks_locked_memory;
	bool noted_clock;

	struct map descendants; /* processes that the target has started, as keys */
	bool has_synthesized;
	uint64_t left_out_children;

	VEC(struct pollfd) polls;
	uint64_t side_band_quiet_until;

	struct sampler_totals totals;
	struct losses losses;
	uint64_t latest_time; /* of any record that was read */
	struct owners owners;
	struct widening widening;
	struct ring_readers readers;
	struct python_sampler *python; /* may be NULL */
	struct out built;              /* records on their way to a sink */
	uint64_t scratch[(RECORD_SIZE_LIMIT + 1) / 8];
};

/* Opens every channel on every thread and CPU, with rings of `pages`. */
MUST_CHECK struct tacho_error *sampler_attach(struct sampler *sampler);
void sampler_detach(struct sampler *sampler);

/* Attaches with the rings that were asked for, or else the largest useful ones that may be locked.
 */
MUST_CHECK struct tacho_error *sampler_attach_within_limits(struct sampler *sampler);

enum ring_kind channel_ring_kind(const struct sampler *sampler, const struct channel *channel);

/* Whether --wall has added the bare events, so that each event gets a spare on whole CPUs. */
bool sampler_has_spares(const struct sampler *sampler);
/* Follows the target's processes, and says whether a record is the first word on one of them. */
MUST_CHECK struct tacho_error *widening_judge(struct sampler *sampler, const struct record *record,
					      bool *is_wanted);
void widening_free(struct widening *widening);

/* Before the channel's descriptors are closed. */
void channel_keep_losses(struct sampler *sampler, struct channel *channel);
/* Notes that a ring may have lost records since the last one that was read from it. */
void sampler_suspect_loss(struct sampler *sampler, const struct outlet *outlet);
/* After a pass over the rings: says what they lost besides samples, and makes up for it. */
MUST_CHECK struct tacho_error *sampler_follow_losses(struct sampler *sampler,
						     const struct record_sink *sink);
/* Describes the target's processes as they are now, in records of that time. */
MUST_CHECK struct tacho_error *sampler_resynchronise(struct sampler *sampler, uint64_t time,
						     const struct record_sink *sink);

/* The records that tell a reader how to decode the AUX areas, if there are any. */
void sampler_describe_aux(struct sampler *sampler);
MUST_CHECK struct tacho_error *sampler_read_aux(struct sampler *sampler, struct outlet *outlet,
						const struct record_sink *sink);
