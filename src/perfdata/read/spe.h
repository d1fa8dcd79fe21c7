/*
 * Turns a recording's Arm SPE trace into ordinary samples, of two events that it adds: "memory" for
 * loads and stores, and "other-operations" for the rest.
 */
#pragma once

#include "perfdata/read/order.h"

struct spe_clock {
	uint64_t shift, multiplier, zero, cycles, mask;
	bool known, wraps;
};

/* All zeros has seen no trace. */
struct spe {
	const struct recorded_event *memory, *other; /* NULL until the trace is announced */
	struct spe_clock clock;
	uint64_t latest_time; /* of the records read so far; the reader sets it */
	uint64_t period;
	uint64_t usual_midr;
	struct map midr_by_cpu, thread_by_cpu, process_by_thread;
	struct spe_sample *placed;
	uint64_t broken, threadless, overflows;
};

/*
 * A CPU's trace is written long after the records around it, so while this is true the order must
 * not be told that a round has ended.
 */
static inline bool spe_is_active(const struct spe *spe)
{
	return spe->memory;
}

/* Takes each tool record as it is read. */
MUST_CHECK struct tacho_error *spe_describe(struct spe *spe, struct recording_info *info,
					    const struct record *record);

/* Takes each tool record in its turn, and moves an AUXTRACE record's payload to the order. */
MUST_CHECK struct tacho_error *spe_unpack(struct spe *spe, struct record *record,
					  struct order *order);

/*
 * Takes each record in time order, and gives the trace's samples their thread and process. At the
 * end, which has no header, it says what was lost.
 */
MUST_CHECK struct tacho_error *spe_place(struct spe *spe, struct record *record,
					 const struct notes *notes);

void spe_free(struct spe *spe);
