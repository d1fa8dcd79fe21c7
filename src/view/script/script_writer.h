/* Puts the frames into script's lines and writes them, on a second thread. */
#pragma once

#include "base/out.h"
#include "base/relay.h"
#include "base/vec.h"

/* What follows a frame's address. */
struct frame_text {
	const char *bytes;
	size_t length;
	size_t offset_at; /* where the offset in the symbol goes; 0: nowhere */
	uint64_t symbol_start;
};

struct sampled_place {
	const struct frame_text *text;
	uint64_t address, position;
	size_t due_at; /* in the batch's lines */
};

struct line_batch {
	struct out lines;
	VEC(struct sampled_place) places;
	char apart[CACHE_LINE]; /* from the batch of the other thread */
};

/* It must stay in its place once it is started. */
struct script_writer {
	struct line_batch batches[2];
	struct relay relay;
};

void print_sampled_place(struct out *out, const struct sampled_place *place);

/* Nothing else may use `out` until the writer has been flushed. */
void script_writer_start(struct script_writer *writer, struct out *out);

/* Where to print, until the relay is next passed. */
static inline struct out *script_writer_lines(const struct script_writer *writer)
{
	return &((struct line_batch *)writer->relay.held)->lines;
}

/* The place's text must outlive the writer. */
MUST_CHECK static inline struct tacho_error *script_writer_add(struct script_writer *writer,
							       struct sampled_place place)
{
	struct line_batch *batch = writer->relay.held;

	place.due_at = batch->lines.length;
	return VEC_PUSH(&batch->places, place);
}

static inline bool script_writer_is_full(const struct script_writer *writer)
{
	const struct line_batch *batch = writer->relay.held;

	return batch->lines.length + batch->places.count * sizeof(struct sampled_place) >=
	       512 * KIB;
}

MUST_CHECK struct tacho_error *script_writer_flush(struct script_writer *writer);
void script_writer_free(struct script_writer *writer);
