/* The call stacks that reach one row of a contended line. */
#pragma once

#include "analysis/memory/contention.h"

struct stack_share {
	const uint32_t *frames; /* leaf first */
	size_t depth;
	uint64_t samples;
};

typedef VEC(struct stack_share) stack_share_vec;

/* Fills an empty vector, the commonest first. It stays empty without stacks. */
MUST_CHECK struct tacho_error *offset_row_stacks(const struct contention *contention,
						 const struct offset_row *row,
						 stack_share_vec *stacks);
