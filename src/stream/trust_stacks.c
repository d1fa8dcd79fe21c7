/* The notes on stacks that are not whole. */
#include "stream/trust.h"

#include <inttypes.h>

void stack_counts_add_stack(struct stack_counts *counts, const struct unwound_stack *stack)
{
	counts->whole += stack->end == UNWIND_WHOLE;
	counts->joined += stack->end == UNWIND_JOINED;
	counts->stuck += stack->end == UNWIND_STUCK;
	counts->cut += stack->end == UNWIND_CUT;
	if (stack->end == UNWIND_CUT)
		counts->needed_bytes = MAX(counts->needed_bytes, stack->needed_bytes);
}

void trust_state_stacks(const struct trust *trust, const struct notes *notes)
{
	const struct stack_counts *stacks = &trust->stacks;
	uint64_t all = stacks->whole + stacks->joined + stacks->cut + stacks->stuck;
	/* The next run may be sampled a little deeper. */
	uint64_t size = align_up(stacks->needed_bytes + stacks->needed_bytes / 8, KIB);

	if (stacks->cut && !size)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short where the kernel had no stack to copy, as "
		     "during an exec or a fault on the stack's own page; no setting avoids that",
		     stacks->cut, all, trust_percent(stacks->cut, all));
	else if (stacks->cut && stacks->needed_bytes == STACK_COPY_LIMIT)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, because too little of the stack was copied, "
		     "and their depth is unknown; record with the largest copy, --call-graph "
		     "dwarf,%d or unwind,%d",
		     stacks->cut, all, trust_percent(stacks->cut, all), STACK_COPY_LIMIT,
		     STACK_COPY_LIMIT);
	else if (stacks->cut && stacks->needed_bytes < STACK_COPY_LIMIT)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, because too little of the stack was copied; "
		     "record with --call-graph dwarf,%" PRIu64 " or unwind,%" PRIu64,
		     stacks->cut, all, trust_percent(stacks->cut, all), MIN(size, STACK_COPY_LIMIT),
		     MIN(size, STACK_COPY_LIMIT));
	else if (stacks->cut)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, and some need more than the %d bytes that "
		     "the kernel copies at most; build with -fno-omit-frame-pointer and record "
		     "with -g",
		     stacks->cut, all, trust_percent(stacks->cut, all), STACK_COPY_LIMIT);
	if (stacks->joined)
		note(notes,
		     "%" PRIu64 " of %" PRIu64 " stacks were deeper than their copy, and were "
		     "joined to an earlier stack of the same thread",
		     stacks->joined, all);
	if (stacks->stuck)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) end before the thread's entry, in code with no unwind table "
		     "or frame pointer at hand; keep the recorded binaries, and build with "
		     "-fasynchronous-unwind-tables",
		     stacks->stuck, all, trust_percent(stacks->stuck, all));
	if (trust->full_callchains)
		note(notes,
		     "%" PRIu64
		     " call chains are cut short at the kernel's limit of frames; raise it with "
		     "'sysctl kernel.perf_event_max_stack=1024' and record again",
		     trust->full_callchains);
}
