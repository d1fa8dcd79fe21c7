/* One of the kernel's ring buffers, and its AUX area. */
#pragma once

#include "base/out.h"
#include "base/perf_abi.h"

struct ring {
	struct perf_event_mmap_page *page; /* NULL: not mapped */
	const char *data, *aux;
	size_t size, aux_size;
	bool was_full;          /* during the last ring_read, so that it may have lost records */
	uint64_t mark;          /* see ring_mark */
	uint64_t snapshot_head; /* of an overwritten ring: where the last snapshot began */
};

struct ring_visitor {
	struct tacho_error *(*visit)(void *context, const struct perf_event_header *header);
	void *context;
	void *scratch; /* room for any record, for one that wraps around */
};

/* Each returns 0 or an errno. The kernel overwrites a ring that is mapped with `overwritten`. */
int ring_map(struct ring *ring, int fd, size_t pages, bool overwritten);
int ring_map_aux(struct ring *ring, int fd, size_t pages);
void ring_unmap(struct ring *ring);

/* Visits the records that are there now, and gives their room back to the kernel. */
MUST_CHECK struct tacho_error *ring_read(struct ring *ring, const struct ring_visitor *visitor);
/* The same in two steps: it visits only the records that were there at ring_mark. */
void ring_mark(struct ring *ring);
MUST_CHECK struct tacho_error *ring_read_to_mark(struct ring *ring,
						 const struct ring_visitor *visitor);
/* Visits them and leaves them there. */
MUST_CHECK struct tacho_error *ring_peek(const struct ring *ring,
					 const struct ring_visitor *visitor);
/* Visits what a paused, overwritten ring has gained since its last snapshot, oldest first. */
MUST_CHECK struct tacho_error *ring_snapshot(struct ring *ring, const struct ring_visitor *visitor);
/* Visits only the newest record of an overwritten ring, which need not be paused. */
MUST_CHECK struct tacho_error *ring_peek_newest(const struct ring *ring,
						const struct ring_visitor *visitor);

/* Moves the AUX area's new bytes to `out`, and returns their offset in the whole trace. */
uint64_t ring_read_aux(struct ring *ring, struct out *out);
