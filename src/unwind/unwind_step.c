#include "unwind/unwind_frame.h"

/* A frame pointer further than this above the stack pointer is taken for some other value. */
#define FRAME_SIZE_LIMIT MIB

static void forget(struct unwind_frame *frame, unsigned number)
{
	frame->known &= ~(UINT32_C(1) << number);
}

static bool enter_caller(const struct arch *arch, uint64_t sp, uint64_t return_address,
			 struct unwind_frame *frame)
{
	/* Only a function that was interrupted may have used no stack, so every walk ends. */
	bool rose = sp > frame->registers[arch->sp] ||
		    (frame->interrupted && sp == frame->registers[arch->sp]);

	frame->known &= arch->callee_saved;
	frame_set(frame, arch->sp, sp);
	frame_set(frame, UNWIND_PC, return_address & arch->address_mask);
	frame->interrupted = frame->sp_is_bound = false;
	return rose;
}

static bool find_cfa(const struct arch *arch, const struct cfi_row *row, struct stack_copy *stack,
		     const struct unwind_frame *frame, uint64_t *cfa)
{
	struct expression_result result;
	Dwarf_Op *ops;
	size_t count;

	if (frame->sp_is_bound && row->cfa_register == arch->sp) {
		/* The frame pointer points at where this function saved its caller's. */
		*cfa = frame->registers[arch->fp] - (uint64_t)row->saved_at[arch->fp];
		return row->saved >> arch->fp & 1;
	}
	if (row->cfa_register < CFI_REGISTERS) {
		*cfa = frame->registers[row->cfa_register] + (uint64_t)row->cfa_offset;
		return frame_knows(frame, row->cfa_register);
	}
	if (dwarf_frame_cfa(row->frame, &ops, &count) != 0 ||
	    !unwind_evaluate(ops, count, frame, 0, stack, &result))
		return false;
	*cfa = result.value;
	return true;
}

static void restore_from(struct stack_copy *stack, uint64_t address, unsigned number,
			 struct unwind_frame *frame)
{
	uint64_t value;

	if (stack_read(stack, address, &value))
		frame_set(frame, number, value);
	/* Tables go on naming a slot after an epilogue has popped it back into its register. */
	else if (!frame->interrupted || address >= stack->start)
		forget(frame, number);
}

static void restore_computed(const struct cfi_row *row, uint64_t cfa, struct stack_copy *stack,
			     struct unwind_frame *frame)
{
	const struct unwind_frame callee = *frame;

	for (uint32_t left = row->computed; left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctz(left);
		struct expression_result result;
		Dwarf_Op room[3], *ops;
		size_t count;

		if (dwarf_frame_register(row->frame, (int)number, room, &ops, &count) != 0 ||
		    !unwind_evaluate(ops, count, &callee, cfa, stack, &result))
			forget(frame, number);
		else if (result.is_address)
			restore_from(stack, result.value, number, frame);
		else
			frame_set(frame, number, result.value);
	}
}

bool step_by_table(const struct arch *arch, const struct cfi_row *row, struct stack_copy *stack,
		   struct unwind_frame *frame)
{
	uint64_t cfa, sp = frame->registers[arch->sp];

	if (!find_cfa(arch, row, stack, frame, &cfa))
		return false;
	if (row->computed)
		restore_computed(row, cfa, stack, frame);
	for (uint32_t left = row->saved; left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctz(left);

		restore_from(stack, cfa + (uint64_t)row->saved_at[number], number, frame);
	}
	if (!frame_knows(frame, row->return_register))
		return false;
	uint64_t return_address = frame->registers[row->return_register];

	if ((row->saved | row->computed) >> arch->sp & 1)
		cfa = frame->registers[arch->sp];
	if (row->is_signal_frame) {
		frame_set(frame, arch->sp, cfa);
		frame_set(frame, UNWIND_PC, return_address);
		frame->interrupted = true;
		return true;
	}
	frame->registers[arch->sp] = sp;
	return enter_caller(arch, cfa, return_address, frame);
}

bool step_by_frame_pointer(const struct arch *arch, struct stack_copy *stack,
			   struct unwind_frame *frame)
{
	uint64_t fp = frame->registers[arch->fp], next_fp, return_address;

	if (!frame_knows(frame, arch->fp) || fp % stack->word_size ||
	    fp - frame->registers[arch->sp] > FRAME_SIZE_LIMIT ||
	    !stack_read(stack, fp, &next_fp) ||
	    !stack_read(stack, fp + stack->word_size, &return_address))
		return false;
	frame->known = 0;
	frame_set(frame, arch->fp, next_fp);
	enter_caller(arch, fp + 2 * stack->word_size, return_address, frame);
	/* With a link register, the pair may lie anywhere in its frame. */
	frame->sp_is_bound = arch->link < CFI_REGISTERS;
	return true;
}

bool step_without_frame(const struct arch *arch, uint64_t pushed, struct stack_copy *stack,
			struct unwind_frame *frame)
{
	uint64_t sp = frame->registers[arch->sp] + pushed, return_address;

	if (arch->link < CFI_REGISTERS)
		return frame_knows(frame, arch->link) &&
		       enter_caller(arch, sp, frame->registers[arch->link], frame);
	return stack_read(stack, sp, &return_address) &&
	       enter_caller(arch, sp + stack->word_size, return_address, frame);
}

bool step_by_link(const struct arch *arch, struct unwind_frame *frame)
{
	enter_caller(arch, frame->registers[arch->sp], frame->registers[arch->link], frame);
	frame->sp_is_bound = true;
	return true;
}

bool step_over_signal(const struct arch *arch, struct stack_copy *stack, struct unwind_frame *frame)
{
	uint64_t context = frame->registers[arch->sp] + arch->context_offset, value;

	if (frame->sp_is_bound)
		return step_by_frame_pointer(arch, stack, frame);
	for (size_t i = 0; i < arch->context_count; i++) {
		if (!stack_read(stack, context + i * stack->word_size, &value))
			return false;
		frame_set(frame, (unsigned)arch->context[i], value);
	}
	frame->interrupted = true;
	return true;
}

bool step_out_of_vdso(const struct arch *arch, struct stack_copy *stack, struct unwind_frame *frame)
{
	uint64_t offset = frame->registers[arch->sp] - stack->start;

	if (offset >= stack->size || !arch->leave_vdso(stack->bytes + offset, stack->size - offset,
						       frame->interrupted, frame->registers))
		return step_by_frame_pointer(arch, stack, frame);
	/* A handler returns to code that was interrupted, and a system call to its caller. */
	frame->interrupted = !frame->interrupted;
	frame->known = frame->interrupted ? (uint32_t)REGISTER_RANGE(0, arch->dwarf_count - 1)
					  : frame->known;
	return true;
}
