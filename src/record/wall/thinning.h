/*
 * Decides how many of the waits and wake-ups get a stack. All do, until they come so fast that the
 * stacks slow the program. Then the sampler is widened, and a reader lends stacks by their places.
 */
#pragma once

#include "sample/sampler.h"
#include "stream/spans/stack_place.h"

struct switch_tally {
	uint64_t since;
	uint64_t waits, wakes;
	uint64_t strange_waits; /* at a place where no stack had been taken */
	uint64_t machine_waits, machine_wakes;
};

struct bare_wait {
	pid_t pid, tid;
	uint64_t since; /* 0: it has ended, or has been looked at */
	bool is_strange;
};

/* Set the sampler, and zero the rest. */
struct thinning {
	struct sampler *sampler;
	uint64_t since;                            /* 0: every stack is taken */
	uint64_t stack_rate, wait_rate, wake_rate; /* a second; the last two of the whole machine */
	struct switch_tally tally;
	struct map known_places;
	VEC(struct bare_wait) bare_waits;
	struct map bare_wait_by_tid;
};

void thinning_free(struct thinning *thinning);

MUST_CHECK struct tacho_error *thinning_add_stack(struct thinning *thinning,
						  struct stack_place place);
MUST_CHECK struct tacho_error *thinning_begin_wait(struct thinning *thinning,
						   const struct sample *sample,
						   struct stack_place place);
void thinning_end_wait(struct thinning *thinning, pid_t tid);
/* Drops the waits that have ended. */
void thinning_tidy(struct thinning *thinning);

/* Acts on the tally, which is complete up to that time. */
MUST_CHECK struct tacho_error *thinning_adjust(struct thinning *thinning, uint64_t time);
