/* One frame's registers, and the ways of getting from it to its caller's. */
#pragma once

#include "debuginfo/cfi.h"

#include <string.h>

/* Registers have their DWARF numbers. */
struct unwind_arch {
	uint16_t machine;
	uint8_t sp, fp;
	uint8_t link; /* holds the return address after a call; CFI_REGISTERS: the stack does */
	uint32_t callee_saved; /* a mask */
	uint64_t address_mask; /* removes a pointer's signature */
	const int8_t *sampled; /* by perf's register number: UNWIND_PC, -1 or a DWARF number */
	size_t sampled_count;
	/* The code that a signal handler returns to, and what the kernel then has on the stack. */
	const char *sigreturn;
	size_t sigreturn_size, context_offset;
	const int8_t *context;
	size_t context_count;
};

enum { UNWIND_PC = CFI_REGISTERS };

/* NULL for a machine whose stacks tacho cannot walk. */
const struct unwind_arch *unwind_arch_for(uint16_t machine);

struct unwind_frame {
	uint64_t registers[CFI_REGISTERS + 1]; /* with UNWIND_PC */
	uint32_t known;
	bool interrupted; /* the PC is where it stopped, not a return address */
	bool sp_is_bound; /* the real stack pointer may be higher */
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start, size;
	uint64_t missed; /* the last address above the copy that was wanted, or 0 */
};

static inline bool stack_read(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	if (stack->size >= sizeof(*value) &&
	    address - stack->start <= stack->size - sizeof(*value)) {
		memcpy(value, stack->bytes + (address - stack->start), sizeof(*value));
		return true;
	}
	if (address >= stack->start)
		stack->missed = address;
	return false;
}

static inline bool frame_knows(const struct unwind_frame *frame, uint64_t number)
{
	return number < CFI_REGISTERS && frame->known >> number & 1;
}

static inline void frame_set(struct unwind_frame *frame, unsigned number, uint64_t value)
{
	frame->registers[number] = value;
	if (number < CFI_REGISTERS)
		frame->known |= UINT32_C(1) << number;
}

/* Each turns the frame into its caller's. After false, the frame is of no more use. */
bool step_by_table(const struct unwind_arch *arch, const struct cfi_row *row,
		   struct stack_copy *stack, struct unwind_frame *frame);
bool step_by_frame_pointer(const struct unwind_arch *arch, struct stack_copy *stack,
			   struct unwind_frame *frame);
/* For code that has made no frame, and has pushed this many bytes since it was called. */
bool step_without_frame(const struct unwind_arch *arch, uint64_t pushed, struct stack_copy *stack,
			struct unwind_frame *frame);
/* For code that has made no frame record, but may have taken any amount of stack. */
bool step_by_link(const struct unwind_arch *arch, struct unwind_frame *frame);
bool step_over_signal(const struct unwind_arch *arch, struct stack_copy *stack,
		      struct unwind_frame *frame);

struct expression_result {
	uint64_t value;
	bool is_address; /* of the value that is sought */
};

/* Evaluates a DWARF expression as libdw gives it for a frame. */
bool unwind_evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_frame *frame,
		     uint64_t cfa, struct stack_copy *stack, struct expression_result *result);
