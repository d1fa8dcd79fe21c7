/* The notes on stacks that are not whole. */
#include "stream/trust.h"

#include <inttypes.h>
#include <stdio.h>

#define USE_FRAME_POINTERS "build with -fno-omit-frame-pointer and record with -g"

void stack_counts_add_stack(struct stack_counts *counts, const struct unwound_stack *stack)
{
	counts->whole += stack->end == UNWIND_WHOLE;
	counts->joined += stack->end == UNWIND_JOINED;
	counts->stuck += stack->end == UNWIND_STUCK;
	counts->cut += stack->end == UNWIND_CUT;
	if (stack->end != UNWIND_CUT && stack->end != UNWIND_STUCK)
		return;
	counts->needed_bytes = MAX(counts->needed_bytes, stack->needed_bytes);
	if (stack->cause != CAUSE_USUAL)
		counts->by_cause[stack->cause] += counts->by_cause[stack->cause] < UINT32_MAX;
}

static uint64_t count_all(const struct stack_counts *stacks)
{
	return stacks->whole + stacks->joined + stacks->cut + stacks->stuck;
}

static void state(const struct stack_counts *stacks, uint64_t count, const char *text,
		  const struct notes *notes)
{
	if (count)
		note(notes, "%" PRIu64 " of %" PRIu64 " stacks (%.2f%%) %s", count,
		     count_all(stacks), trust_percent(count, count_all(stacks)), text);
}

/* States the causes from `first` up to `end`, and returns how many of `count` they leave. */
static uint64_t state_causes(const struct stack_counts *stacks, uint64_t count,
			     enum stack_cause first, enum stack_cause end,
			     const struct notes *notes)
{
	static const char *const texts[] = {
		[CAUSE_FRAME_LIMIT] = "are cut short at tacho's limit of 4096 frames; set 'sysctl "
				      "kernel.perf_event_max_stack=8000', " USE_FRAME_POINTERS,
		[CAUSE_SIGNAL_STACK] = "are cut short where a handler's own signal stack "
				       "ends; " USE_FRAME_POINTERS,
		[CAUSE_NOT_COPIED] =
			"are cut short where the kernel had no stack to copy, in an exec or at a "
			"page not yet touched; for the latter, " USE_FRAME_POINTERS,
		[CAUSE_FIBER] =
			"end where a fiber's or scheduler's own stack starts, so what switched to "
			"it lacks their time; compare functions with --no-children",
		[CAUSE_ARCHITECTURE] = "have no callers, since tacho unwinds only x86 and 64-bit "
				       "Arm programs; " USE_FRAME_POINTERS,
		[CAUSE_GENERATED_CODE] = "end in generated code with no frame pointer; have the "
					 "runtime keep one (java -XX:+PreserveFramePointer)",
	};
	_Static_assert(UNWIND_FRAME_LIMIT == 4096, "a note gives it");

	for (enum stack_cause cause = first; cause < end; cause++) {
		uint64_t part = MIN(stacks->by_cause[cause], count);

		state(stacks, part, texts[cause], notes);
		count -= part;
	}
	return count;
}

static void state_short_copies(const struct stack_counts *stacks, uint64_t count,
			       const struct notes *notes)
{
	uint64_t needed = stacks->needed_bytes;
	/* The next run may be sampled a little deeper. */
	uint64_t size = MIN(align_up(needed + needed / 8, KIB), STACK_COPY_LIMIT);
	char text[256];

	if (!needed)
		snprintf(text, sizeof(text),
			 "are cut short, and this older recording does not say why; record again");
	else if (needed > STACK_COPY_LIMIT)
		snprintf(text, sizeof(text),
			 "are cut short, and some need more than the %d bytes that the kernel "
			 "copies at most; " USE_FRAME_POINTERS,
			 STACK_COPY_LIMIT);
	else
		snprintf(text, sizeof(text),
			 "are cut short, because too little of the stack was copied%s --call-graph "
			 "dwarf,%" PRIu64 " or unwind,%" PRIu64,
			 needed == STACK_COPY_LIMIT
				 ? ", and their depth is unknown; record with the largest copy,"
				 : "; record with",
			 size, size);
	state(stacks, count, text, notes);
}

static void state_thinning(const struct thinning_counts *counts, const struct notes *notes)
{
	if (counts->waits)
		note(notes,
		     "%" PRIu64 " waits came too fast for a stack each, and share those taken at "
		     "the same stack pointer (right in %" PRIu64 " of %" PRIu64 " checks; %" PRIu64
		     " have none); --all-stacks takes every one",
		     counts->waits, counts->agreed, counts->checked, counts->waits_without_stack);
	else if (counts->happened)
		note(notes, "waits and wake-ups came so fast that only some have stacks; "
			    "--all-stacks takes every one");
}

void trust_state_stacks(const struct trust *trust, const struct notes *notes)
{
	const struct stack_counts *stacks = &trust->stacks;

	state_thinning(&trust->thinning, notes);
	state_short_copies(stacks,
			   state_causes(stacks, stacks->cut, CAUSE_FRAME_LIMIT, CAUSE_FIBER, notes),
			   notes);
	if (stacks->joined)
		note(notes,
		     "%" PRIu64 " of %" PRIu64 " stacks were deeper than their copy, and were "
		     "joined to an earlier stack of the same thread",
		     stacks->joined, count_all(stacks));
	state(stacks, state_causes(stacks, stacks->stuck, CAUSE_FIBER, CAUSE_USUAL, notes),
	      "end before the thread's entry, in code with no unwind table or frame pointer at "
	      "hand; keep the recorded binaries, and build with -fasynchronous-unwind-tables",
	      notes);
	if (trust->full_callchains)
		note(notes,
		     "%" PRIu64
		     " call chains are cut short at the kernel's limit of frames; raise it with "
		     "'sysctl kernel.perf_event_max_stack=1024' and record again",
		     trust->full_callchains);
}
