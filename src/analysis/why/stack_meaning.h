/* What a stack says about the wait or the wake-up that it was taken at. */
#pragma once

#include "analysis/why/why.h"
#include "base/choice.h"
#include "stream/spans/span_reader.h"

/* The texts are interned, so equal ones are one pointer. Each may be NULL. */
struct stack_meaning {
	const char *function, *callers[WHY_CALLERS], *call;
	const char *label; /* the function; if it has no name, with the nearest caller that has */
	const char *kernel_function; /* the innermost that is more than the waking itself */
	enum wait_kind kind;         /* for a waker's: the kind of wait that it would end */
	bool is_on_futex, is_on_descriptor;
	bool is_for_lock; /* and not for a condition, which may be a wait for work */
	bool is_known;
};

/* Set the first two fields, and zero the rest. */
struct stack_meanings {
	const struct span_reader *reader;
	struct interner *texts;
	VEC(struct stack_meaning) by_stack;
	VEC(enum choice) is_own; /* by frame */
};

MUST_CHECK struct tacho_error *stack_meaning_of(struct stack_meanings *meanings, uint32_t stack,
						struct stack_meaning *meaning);
void stack_meanings_free(struct stack_meanings *meanings);

/* Sets *kept to the interner's copy, or to NULL for NULL. */
MUST_CHECK struct tacho_error *keep_text(struct interner *texts, const char *text,
					 const char **kept);
/* The same for a function, as a program would call it: without libc's affixes, or C++'s types. */
MUST_CHECK struct tacho_error *keep_call(struct interner *texts, const char *name,
					 const char **kept);
