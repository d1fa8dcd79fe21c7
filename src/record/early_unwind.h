/*
 * Unwinds samples on the threads that read the rings, straight from those rings. That is before
 * their turn in time, so it leaves alone the samples of a process whose mappings are about to
 * change.
 */
#pragma once

#include "sample/sampler.h"
#include "stream/stream.h"
#include "unwind/unwind_crew.h"

/* Set the first two, and zero the rest. */
struct early_unwinding {
	const struct sampler *sampler;
	const struct stream *stream;
	struct unwind_crew crew;
	struct map changing[2]; /* processes, by the records of this round and of the last */
};

struct sample_digester early_unwinding_digester(struct early_unwinding *early);
/* Takes each record that goes into the stream, other than samples. */
MUST_CHECK struct tacho_error *early_unwinding_note(struct early_unwinding *early,
						    const struct record *record);
void early_unwinding_end_round(struct early_unwinding *early);
/* It can be used again, with the stream's next table. */
void early_unwinding_free(struct early_unwinding *early);
