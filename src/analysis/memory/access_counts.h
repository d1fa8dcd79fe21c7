/* Loads and stores added up by what their data_src words say. */
#pragma once

#include "base/vec.h"
#include "perfdata/decode/data_source.h"

/* How an access found its line in another core's cache. HITM counts where a sample has both. */
enum transfer { LOCAL_HITM, REMOTE_HITM, LOCAL_PEER, REMOTE_PEER, TRANSFER_KINDS };

/* Sets of transfers. */
enum {
	LOCAL_TRANSFERS = 1 << LOCAL_HITM | 1 << LOCAL_PEER,
	REMOTE_TRANSFERS = 1 << REMOTE_HITM | 1 << REMOTE_PEER,
	PEER_TRANSFERS = 1 << LOCAL_PEER | 1 << REMOTE_PEER,
	HITM_TRANSFERS = 1 << LOCAL_HITM | 1 << REMOTE_HITM,
	ALL_TRANSFERS = LOCAL_TRANSFERS | REMOTE_TRANSFERS,
};

struct timed_count {
	uint64_t samples, latency;
};

static inline void timed_count_add(struct timed_count *sum, struct timed_count part)
{
	sum->samples += part.samples;
	sum->latency += part.latency;
}

struct level_count {
	uint32_t kind;  /* as data_source_kind() gives it */
	uint32_t place; /* of FACET_PLACE */
	uint64_t samples;
};

/* All zeros is an empty one. */
struct access_counts {
	uint64_t samples, loads, stores, locked, blocked_by_data, blocked_by_address;
	struct timed_count transfers[TRANSFER_KINDS];
	uint64_t store_transfers[TRANSFER_KINDS]; /* those among them that are not loads */
	struct timed_count other_loads;
	VEC(struct level_count) levels; /* sorted; they add up to `samples` */
};

/* TRANSFER_KINDS for an access that met no contention. */
enum transfer transfer_of(const struct data_source *source);

MUST_CHECK struct tacho_error *access_counts_add(struct access_counts *counts, uint64_t data_src,
						 struct timed_count amount);
/* Makes sure that the level has an entry. */
MUST_CHECK struct tacho_error *access_counts_add_level(struct access_counts *counts,
						       struct level_count level);
struct timed_count access_counts_transfers(const struct access_counts *counts, unsigned set);
