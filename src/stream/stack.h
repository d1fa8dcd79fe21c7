/* A sample's frames, from its call chain, its branch records or its copy of the user stack. */
#pragma once

#include "stream/interpreted.h"
#include "stream/shape/stitch.h"
#include "unwind/unwind.h"

/* What unwind_begin has made of a copy of the stack, with the mappings of that version. */
struct begun_stack {
	const void *copy, *walk; /* NULL: nothing */
	uint64_t space_version;
};

/* Set the first four fields, and zero the rest. */
struct stack_builder {
	struct frames *frames;
	const char *arch;
	size_t max_depth; /* 0: any */
	bool with_inlines;
	/* The last stack, leaf first. Inlined frames share the address of the one that holds them.
	 */
	u32_vec stack;
	u64_vec addresses, positions;
	struct unwound_stack unwound;
	struct unwinder *unwinder;
	struct begun_stack begun;
	struct interpreter_splicer splicer;
	struct branch_stitcher stitcher;
};

/* What is mapped at an address in the given mode, or NULL. */
const struct mapping *find_mapping(const struct process_table *table, const struct thread *thread,
				   uint8_t cpumode, uint64_t address);

bool event_has_stacks(const struct recorded_event *event);

bool recording_has_stacks(const struct recording_info *info);

/* Only unwinds the sample's copy of the stack, into builder->unwound. */
MUST_CHECK struct tacho_error *stack_unwind(struct stack_builder *builder,
					    const struct thread *thread,
					    const struct sample *sample);
/* The stack has at least the sampled instruction. */
MUST_CHECK struct tacho_error *stack_build(struct stack_builder *builder,
					   const struct thread *thread,
					   const struct sample *sample);
/* The same, with an interpreter's frames, which may be NULL, put in. */
MUST_CHECK struct tacho_error *stack_build_spliced(struct stack_builder *builder,
						   const struct thread *thread,
						   const struct sample *sample,
						   const struct interpreted_stack *interpreted,
						   enum splice_result *result);
/* For frames that come from no sample, and so have no addresses. `interpreted` may be NULL. */
MUST_CHECK struct tacho_error *stack_splice_frames(struct stack_builder *builder, u32_vec *frames,
						   const struct interpreted_stack *interpreted);
void stack_builder_free(struct stack_builder *builder);
