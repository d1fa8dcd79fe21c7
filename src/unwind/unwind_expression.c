/* The DWARF operations that call-frame tables use: in PLTs, realigned frames and assembly code. */
#include "unwind/unwind_frame.h"

#include <dwarf.h>

enum { DEPTH_LIMIT = 32 };

struct expression_machine {
	uint64_t values[DEPTH_LIMIT];
	size_t depth;
	bool failed;
};

static void push(struct expression_machine *machine, uint64_t value)
{
	if (machine->depth < DEPTH_LIMIT)
		machine->values[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t peek(struct expression_machine *machine, uint64_t below_top)
{
	if (below_top < machine->depth)
		return machine->values[machine->depth - 1 - below_top];
	machine->failed = true;
	return 0;
}

static uint64_t pop(struct expression_machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static void apply_binary(struct expression_machine *machine, uint8_t atom)
{
	uint64_t b = pop(machine), a = pop(machine);
	int order = COMPARE((int64_t)a, (int64_t)b);
	const struct {
		uint8_t atom;
		uint64_t value;
	} results[] = {
		{DW_OP_plus, a + b},
		{DW_OP_minus, a - b},
		{DW_OP_mul, a * b},
		{DW_OP_and, a & b},
		{DW_OP_or, a | b},
		{DW_OP_xor, a ^ b},
		{DW_OP_shl, b < 64 ? a << b : 0},
		{DW_OP_shr, b < 64 ? a >> b : 0},
		{DW_OP_eq, order == 0},
		{DW_OP_ne, order != 0},
		{DW_OP_lt, order < 0},
		{DW_OP_le, order <= 0},
		{DW_OP_gt, order > 0},
		{DW_OP_ge, order >= 0},
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		if (results[i].atom == atom) {
			push(machine, results[i].value);
			return;
		}
	machine->failed = true;
}

static void push_register(struct expression_machine *machine, const struct unwind_frame *frame,
			  uint64_t number, uint64_t offset)
{
	if (frame_knows(frame, number))
		push(machine, frame->registers[number] + offset);
	else
		machine->failed = true;
}

static void apply(struct expression_machine *machine, const Dwarf_Op *op,
		  const struct unwind_frame *frame, struct stack_copy *stack)
{
	uint64_t value = 0;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, frame, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
	case DW_OP_regx:
		push_register(machine, frame, op->number,
			      op->atom == DW_OP_bregx ? op->number2 : 0);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_deref:
		machine->failed |= !stack_read(stack, pop(machine), &value);
		push(machine, value);
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(machine,
		     peek(machine, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		apply_binary(machine, op->atom);
	}
}

bool unwind_evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_frame *frame,
		     uint64_t cfa, struct stack_copy *stack, struct expression_result *result)
{
	struct expression_machine machine = {0};

	for (size_t i = 0; i < count && !machine.failed; i++)
		if (ops[i].atom == DW_OP_call_frame_cfa)
			push(&machine, cfa);
		else
			apply(&machine, &ops[i], frame, stack);
	result->value = pop(&machine);
	result->is_address = count && ops[count - 1].atom != DW_OP_stack_value &&
			     ops[count - 1].atom != DW_OP_regx;
	return !machine.failed;
}
