#include "object/steps.h"
#include "object/zydis.h"

enum { BP = 6, SP = 7, CANARY_OFFSET = 0x28 };

/* Of a general register of any size. */
static uint8_t number_of(ZydisRegister name)
{
	static const uint8_t by_encoding[] = {0, 2, 1,  3,  SP, BP, 4,  5,
					      8, 9, 10, 11, 12, 13, 14, 15};

	/* ah to bh lie between bl and spl. */
	if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_R15B)
		return by_encoding[name - ZYDIS_REGISTER_AL - (name >= ZYDIS_REGISTER_AH ? 4 : 0)];
	if (name >= ZYDIS_REGISTER_AX && name <= ZYDIS_REGISTER_R15W)
		return by_encoding[name - ZYDIS_REGISTER_AX];
	if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
		return by_encoding[name - ZYDIS_REGISTER_EAX];
	if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
		return by_encoding[name - ZYDIS_REGISTER_RAX];
	return NO_REGISTER;
}

/* NO_REGISTER unless the operand is a general register of at least so many bits. */
static uint8_t register_in(const ZydisDecodedOperand *operand, unsigned bits)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= bits
		       ? number_of(operand->reg.value)
		       : NO_REGISTER;
}

static struct step_sum sum_in(const ZydisDecodedOperandMem *memory, const struct step *step)
{
	struct step_sum sum =
		scaled_sum(number_of(memory->base), number_of(memory->index), memory->scale);

	if (memory->base == ZYDIS_REGISTER_RIP)
		return linked_sum(step->address + step->size + (uint64_t)memory->disp.value);
	sum.displacement = memory->disp.value;
	return sum;
}

static void add_access(const ZydisDecodedOperand *operand, struct step *step)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_segmented =
		memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;

	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    memory->base == ZYDIS_REGISTER_RSP) {
		step->access = step->access ? step->access : STEP_STACK;
		return;
	}
	if (is_segmented && !memory->base && !memory->index && memory->disp.value == CANARY_OFFSET)
		step->access = STEP_CANARY;
	else if (is_segmented || step->access || memory->type != ZYDIS_MEMOP_TYPE_MEM)
		step->access = STEP_OPAQUE;
	else
		step->access = STEP_MEMORY;
	step->place = sum_in(memory, step);
	step->width = operand->size / 8;
	step->writes |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static void find_operands(const struct x86_instruction *decoded, struct step *step)
{
	for (size_t i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
			add_access(operand, step);
		else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
			step->target = step->address + step->size + operand->imm.value.u;
		else if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			step->clobbered |= register_bit(register_in(operand, 0));
		step->is_vector |= operand->size > 64;
	}
}

/* Moves one word at `from` + `distance`, and leaves the stack pointer at `from` + `top`. */
static void move_stack(struct step *step, unsigned from, int64_t distance, int64_t top)
{
	step->assigned = SP;
	step->sum = sum_of(from, top);
	if (step->access == STEP_MEMORY && from == SP)
		return;
	step->access = STEP_STACK;
	step->place = sum_of(from, distance);
	step->width = POINTER_SIZE;
	step->writes = distance < 0;
}

/* False unless it gives its first operand a sum. */
static bool find_sum(const struct x86_instruction *decoded, uint8_t target, struct step *step)
{
	const ZydisDecodedOperand *second = &decoded->operands[1], *third = &decoded->operands[2];
	bool is_constant = second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	int64_t constant = is_constant ? second->imm.value.s : 0, sign = 1;
	uint8_t source = register_in(second, 32);
	uint8_t term = second->type == ZYDIS_OPERAND_TYPE_MEMORY ? SOME_NUMBER : source;

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		step->sum = sum_in(&second->mem, step);
		return true;
	case ZYDIS_MNEMONIC_CDQE:
	case ZYDIS_MNEMONIC_MOVSXD:
		step->is_narrow = true;
		/* fall through */
	case ZYDIS_MNEMONIC_MOV:
		step->sum = sum_of(source, constant);
		return is_constant || source != NO_REGISTER;
	case ZYDIS_MNEMONIC_XOR:
		step->sum = sum_of(NO_REGISTER, 0);
		return source == target;
	case ZYDIS_MNEMONIC_SUB:
		sign = -1;
		/* fall through */
	case ZYDIS_MNEMONIC_ADD:
		step->sum = scaled_sum(target, term, sign);
		step->sum.displacement = sign * constant;
		return is_constant || term != NO_REGISTER;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		step->sum = sum_of(target, decoded->head.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
		return true;
	case ZYDIS_MNEMONIC_SHL:
		step->sum = scaled_sum(NO_REGISTER, target, INT64_C(1) << (constant & 31));
		return is_constant && (uint64_t)constant < 32;
	case ZYDIS_MNEMONIC_IMUL:
		if (decoded->head.operand_count_visible != 3)
			return false;
		step->sum = scaled_sum(NO_REGISTER, term, third->imm.value.s);
		return term != NO_REGISTER;
	default:
		step->sum = scaled_sum(target, source, 1);
		step->is_choice = decoded->head.meta.category == ZYDIS_CATEGORY_CMOV;
		return step->is_choice && source != NO_REGISTER;
	}
}

static void find_moves(const struct x86_instruction *decoded, struct step *step)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];
	uint8_t target = register_in(first, 32), whole = register_in(first, 64);

	switch (decoded->head.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		step->stored[0] = whole;
		move_stack(step, SP, -POINTER_SIZE, -POINTER_SIZE);
		return;
	case ZYDIS_MNEMONIC_POP:
		step->loaded[0] = whole;
		move_stack(step, SP, 0, POINTER_SIZE);
		return;
	case ZYDIS_MNEMONIC_LEAVE:
		move_stack(step, BP, 0, POINTER_SIZE);
		return;
	case ZYDIS_MNEMONIC_MOV:
		if (step->access != STEP_MEMORY)
			break;
		step->loaded[0] = whole;
		step->stored[0] = register_in(&decoded->operands[1], 64);
		return;
	default:
		break;
	}
	step->is_narrow = first->size < 64;
	if (target != NO_REGISTER && find_sum(decoded, target, step))
		step->assigned = target;
}

static void find_flow(const struct x86_instruction *decoded, struct step *step)
{
	ZydisMnemonic name = decoded->head.mnemonic;
	ZydisInstructionCategory category = decoded->head.meta.category;

	step->fuses = name == ZYDIS_MNEMONIC_CMP || name == ZYDIS_MNEMONIC_TEST ||
		      name == ZYDIS_MNEMONIC_ADD || name == ZYDIS_MNEMONIC_SUB ||
		      name == ZYDIS_MNEMONIC_AND || name == ZYDIS_MNEMONIC_INC ||
		      name == ZYDIS_MNEMONIC_DEC;
	if (category == ZYDIS_CATEGORY_CALL) {
		step->flow = STEP_CALL;
		step->clobbered = 0;
	} else if (name == ZYDIS_MNEMONIC_JMP) {
		step->flow = step->target ? STEP_JUMP : STEP_COMPUTED_JUMP;
	} else if (step->target) {
		step->flow = STEP_BRANCH;
	} else if (category == ZYDIS_CATEGORY_RET || name == ZYDIS_MNEMONIC_UD2 ||
		   name == ZYDIS_MNEMONIC_INT3) {
		step->flow = STEP_STOP;
	} else if (name == ZYDIS_MNEMONIC_SYSCALL) {
		step->clobbered |= register_bit(0);
	}
}

struct tacho_error *steps_decode_x86_64(const struct object_code *code, step_vec *steps)
{
	struct x86_instruction decoded;
	struct zydis zydis = {0};

	TRY(zydis_open(true, &zydis));
	for (size_t at = 0; at < code->size; at += steps->items[steps->count - 1].size) {
		bool is_known = ZYAN_SUCCESS(zydis.ZydisDecoderDecodeFull(
			&zydis.decoder, code->bytes + at, code->size - at, &decoded.head,
			decoded.operands));
		struct step step =
			idle_step(code->address + at, is_known ? decoded.head.length : 1);

		if (!is_known) {
			step.access = STEP_OPAQUE;
			step.clobbered = UINT32_MAX;
		} else if (decoded.head.mnemonic == ZYDIS_MNEMONIC_NOP) {
			step.is_padding = true;
		} else {
			find_operands(&decoded, &step);
			find_moves(&decoded, &step);
			find_flow(&decoded, &step);
		}
		TRY(VEC_PUSH(steps, step));
	}
	return NULL;
}
