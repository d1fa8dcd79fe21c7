/* Puts the frames that a recording has of an interpreter among a sample's native ones. */
#pragma once

#include "perfdata/format/interpreted.h"
#include "stream/frames.h"

struct stack_builder;

struct interpreted_function {
	const char *name, *file;
	uint32_t first_line;
};

/* Set the first field, and zero the rest. */
struct interpreter_splicer {
	bool folds;           /* leaves out the interpreter's own plumbing */
	bool is_needed;       /* the recorder has seen an interpreter */
	bool has_folded_leaf; /* in the last stack */
	VEC(struct interpreted_function) functions;
	struct arena texts;
	struct map frame_by_line;
	VEC(uint8_t) role_by_function, roles;
	u32_vec stack;
	u64_vec addresses, positions;
};

enum splice_result {
	SPLICE_NATIVE,  /* no bytecode was running */
	SPLICE_MISSING, /* some was, but the sample does not say whose */
	SPLICE_WHOLE,
	SPLICE_CUT,
};

/* Takes in the records that name functions, and ignores the rest. */
MUST_CHECK struct tacho_error *splicer_add_record(struct interpreter_splicer *splicer,
						  const struct perf_event_header *header);
/* Changes the builder's last stack. `interpreted` may be NULL. */
MUST_CHECK struct tacho_error *splice_interpreted(struct stack_builder *builder,
						  const struct interpreted_stack *interpreted,
						  enum splice_result *result);
void splicer_free(struct interpreter_splicer *splicer);

/* Whether it is native code of the interpreter itself. */
bool python_owns_frame(const struct function *function);

/* Before any record is read: false if no sample can have such frames. */
bool recording_may_have_interpreter(const struct recording_info *info);
