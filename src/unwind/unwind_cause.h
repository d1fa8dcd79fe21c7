/* Why a walk ended where no table said that the stack ends. */
#pragma once

#include "unwind/unwind.h"
#include "unwind/unwind_site.h"

/* What a walk saw on its way. */
struct walk_trail {
	const struct arch *arch;
	struct address_space *space;
	uint64_t reached_by_table; /* bit N: a table gave the Nth frame from the last as a call's */
	enum unwind_site_kind last_step;
	bool left_signal_stack;

	bool ran_out; /* the last step wanted bytes above the copy */
};

/* Sets the stack's end and cause, and drops what was taken for frames past its real start. */
MUST_CHECK struct tacho_error *find_cause(struct process_table *table,
					  const struct walk_trail *trail,
					  const struct sample *sample, struct unwound_stack *stack);
