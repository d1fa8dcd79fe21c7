/* Output with gaps, which a second thread fills while the first goes on writing. */
#pragma once

#include "base/out.h"
#include "base/vec.h"
#include "base/worker.h"

#include <errno.h>

struct gap {
	/* May read only the gap, and what `source` leads to, which must never change. */
	void (*fill)(const struct gap *gap, struct out *out);
	const void *source;
	uint64_t numbers[2];
	size_t at; /* in the draft's text */
};

struct draft {
	struct out text;
	VEC(struct gap) gaps;
};

/* Write to `open.text`. Only the caller's thread writes to the destination. */
struct late_text {
	struct out *destination;
	struct draft open;
	struct out ready;
	char apart[CACHE_LINE]; /* the worker's part follows */
	struct draft closed;
	struct out filled;
	struct worker worker;
};

#define LATE_TEXT(out)                                      \
	((struct late_text){.destination = out,             \
			    .open = {.text = OUT_MEMORY},   \
			    .ready = OUT_MEMORY,            \
			    .closed = {.text = OUT_MEMORY}, \
			    .filled = OUT_MEMORY})

/* At the end of the text so far. As with text, a failure shows at the next hand-over. */
static inline void late_text_leave_gap(struct late_text *late,
				       void (*fill)(const struct gap *gap, struct out *out),
				       const void *source, uint64_t first, uint64_t second)
{
	struct draft *open = &late->open;

	if (VEC_PUSH(&open->gaps, (struct gap){.fill = fill,
					       .source = source,
					       .numbers = {first, second},
					       .at = open->text.length}))
		open->text.failure = ENOMEM;
}

MUST_CHECK struct tacho_error *late_text_hand_over(struct late_text *late);

/* Call it often, to keep memory small. */
MUST_CHECK static inline struct tacho_error *late_text_pass_on(struct late_text *late)
{
	enum { GAP_LIMIT = 4096, TEXT_LIMIT = 128 * KIB };

	return late->open.gaps.count < GAP_LIMIT && late->open.text.length < TEXT_LIMIT &&
			       !late->open.text.failure
		       ? NULL
		       : late_text_hand_over(late);
}

/* Writes everything, and flushes the destination. */
MUST_CHECK struct tacho_error *late_text_flush(struct late_text *late);
void late_text_free(struct late_text *late);
