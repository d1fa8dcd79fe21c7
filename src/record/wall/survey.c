#include "record/wall/survey.h"

#include "arch/arch.h"

enum { COPY_WORDS = STACK_COPY_LIMIT / 8, FUNCTION_SIZE_LIMIT = 16 * 1024, GUESS_LIMIT = 16 };

struct blocked_stack {
	struct stack_builder *builder;
	const struct thread *thread;
	struct blocked_call call;
	uint64_t words[COPY_WORDS];
	size_t count;
};

/* A frame pointer of 0 is unknown. */
static struct tacho_error *unwind_with(struct blocked_stack *stack, uint64_t frame_pointer)
{
	const struct arch *arch = arch_native();
	uint64_t values[3];
	size_t count = 0;
	struct sample sample = {
		.user_registers = {.abi = PERF_SAMPLE_REGS_ABI_64, .values = values},
		.stack = stack->words,
		.stack_size = stack->count * sizeof(uint64_t),
		.stack_room = sizeof(stack->words)};

	for (size_t i = 0; arch->dwarf_numbers && i < arch->register_count; i++) {
		int number = (int)arch->dwarf_numbers[i];
		uint64_t value = number == UNWIND_PC  ? stack->call.pc
				 : number == arch->sp ? stack->call.sp
				 : number == arch->fp ? frame_pointer
						      : 0;

		if (!value || count == ARRAY_SIZE(values))
			continue;
		sample.user_registers.mask |= UINT64_C(1) << i;
		values[count++] = value;
	}
	return stack_unwind(stack->builder, stack->thread, &sample);
}

/* Whether the address follows a direct call, as x86 has it, of the function that holds `inside`. */
static bool returns_from(const struct blocked_stack *stack, uint64_t address, uint64_t inside)
{
	enum { CALL = 0xe8 };
	const struct mapping *mapping = address_space_find(stack->thread->space, address);
	uint8_t code[5];
	int32_t offset;

	if (!mapping || !mapping->executable ||
	    look_at_memory(stack->thread->tid, address - sizeof(code), code, sizeof(code)) <
		    sizeof(code))
		return false;
	memcpy(&offset, code + 1, sizeof(offset));
	return code[0] == CALL &&
	       inside - (address + (uint64_t)(int64_t)offset) < FUNCTION_SIZE_LIMIT;
}

/*
 * /proc gives only the stack pointer and the PC. A function that needs its frame pointer has it
 * point just below the address that its own call left.
 */
static struct tacho_error *unwind_blocked(struct blocked_stack *stack)
{
	const struct unwound_stack *unwound = &stack->builder->unwound;

	TRY(unwind_with(stack, 0));
	if (unwound->end == UNWIND_WHOLE || !unwound->count || arch_native()->link != CFI_REGISTERS)
		return NULL;
	uint64_t last = unwound->addresses[unwound->count - 1];
	size_t first = 0, guesses = 0;

	while (first < stack->count && stack->words[first] != last)
		first++;
	for (size_t i = first + 2; i < stack->count && guesses < GUESS_LIMIT; i++) {
		if (!returns_from(stack, stack->words[i], last))
			continue;
		guesses++;
		TRY(unwind_with(stack, stack->call.sp + (i - 1) * sizeof(uint64_t)));
		if (unwound->end == UNWIND_WHOLE)
			return NULL;
	}
	return guesses ? unwind_with(stack, 0) : NULL;
}

struct tacho_error *survey_thread(struct stream *stream, pid_t pid, pid_t tid,
				  struct found_thread *found, struct out *kernel_names)
{
	struct blocked_call call;
	struct thread *thread;

	*found = (struct found_thread){0};
	if (!look_at_state(tid, &found->letter) || found->letter == 'Z' || found->letter == 'X')
		found->letter = 0;
	if (!found->letter || found->letter == 'R')
		return NULL;
	bool is_in_call = look_at_call(tid, &call);

	look_at_kernel_stack(tid, kernel_names);
	if (!is_in_call)
		return NULL;
	AUTO_FREE struct blocked_stack *stack = malloc(sizeof(*stack));

	TRY_ALLOC(stack);
	TRY(process_table_thread(stream->table, pid, tid, &thread));
	stack->builder = &stream->builder;
	stack->thread = thread;
	stack->call = call;
	stack->count =
		look_at_memory(tid, call.sp, stack->words, sizeof(stack->words)) / sizeof(uint64_t);
	/* If it has moved meanwhile, the parts are of different waits. */
	if (!look_at_call(tid, &call) || call.sp != stack->call.sp || call.pc != stack->call.pc)
		return NULL;
	TRY(unwind_blocked(stack));
	found->pc = call.pc;
	found->sp = call.sp;
	found->argument = call.arguments[0];
	found->addresses = stream->builder.unwound.addresses;
	found->depth = stream->builder.unwound.count;
	return NULL;
}
