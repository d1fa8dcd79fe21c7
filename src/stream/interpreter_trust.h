/* What makes an interpreter's frames less than the whole truth. */
#pragma once

#include "stream/interpreted.h"

enum { INTERPRETER_PROBLEM_LIMIT = 4, INTERPRETER_PROBLEM_SIZE = 512 };

struct interpreter_trust {
	bool is_explained; /* the recorder has looked for such frames */
	uint64_t samples[SPLICE_CUT + 1];
	uint64_t waits_without_frames; /* samples of a tracepoint of switches */
	char problems[INTERPRETER_PROBLEM_LIMIT][INTERPRETER_PROBLEM_SIZE];
};

/* Ignores other records than an interpreter's status. */
void interpreter_trust_add_record(struct interpreter_trust *trust,
				  const struct perf_event_header *header);
void interpreter_trust_state(const struct interpreter_trust *trust, const struct notes *notes);
