/* One frame's registers, and the ways of getting from it to its caller's. */
#pragma once

#include "debuginfo/cfi.h"

#include <string.h>

struct unwind_frame {
	uint64_t registers[CFI_REGISTERS + 1]; /* with UNWIND_PC */
	uint32_t known;
	bool interrupted; /* the PC is where it stopped, not a return address */
	bool sp_is_bound; /* the real stack pointer may be higher */
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start, size, word_size;
	uint64_t missed; /* the last address above the copy that was wanted, or 0 */
};

static inline bool stack_read(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	if (stack->size >= stack->word_size &&
	    address - stack->start <= stack->size - stack->word_size) {
		const uint8_t *bytes = stack->bytes + (address - stack->start);
		uint32_t half;

		if (stack->word_size == sizeof(half)) {
			memcpy(&half, bytes, sizeof(half));
			*value = half;
		} else {
			memcpy(value, bytes, sizeof(*value));
		}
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
bool step_by_table(const struct arch *arch, const struct cfi_row *row, struct stack_copy *stack,
		   struct unwind_frame *frame);
bool step_by_frame_pointer(const struct arch *arch, struct stack_copy *stack,
			   struct unwind_frame *frame);
/* For code that has made no frame, and has pushed this many bytes since it was called. */
bool step_without_frame(const struct arch *arch, uint64_t pushed, struct stack_copy *stack,
			struct unwind_frame *frame);
/* For code that has made no frame record, but may have taken any amount of stack. */
bool step_by_link(const struct arch *arch, struct unwind_frame *frame);
bool step_over_signal(const struct arch *arch, struct stack_copy *stack,
		      struct unwind_frame *frame);
bool step_out_of_vdso(const struct arch *arch, struct stack_copy *stack,
		      struct unwind_frame *frame);

struct expression_result {
	uint64_t value;
	bool is_address; /* of the value that is sought */
};

/* Evaluates a DWARF expression as libdw gives it for a frame. */
bool unwind_evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_frame *frame,
		     uint64_t cfa, struct stack_copy *stack, struct expression_result *result);
