/* The classes and fields are those of the A64 index by encoding, in Arm's architecture manual. */
#include "arch/step.h"

enum { SP = 31, INSTRUCTION_SIZE = 4, PAGE_BITS = 12 };

static unsigned field(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1U << count) - 1);
}

static int64_t signed_field(uint32_t word, unsigned first, unsigned count)
{
	int64_t sign = INT64_C(1) << (count - 1);

	return (field(word, first, count) ^ sign) - sign;
}

/* For the operands in which 31 is zero, and not the stack pointer. */
static uint8_t general(uint32_t word, unsigned first)
{
	return field(word, first, 5) == SP ? NO_REGISTER : (uint8_t)field(word, first, 5);
}

static void assign(struct step *step, unsigned target, struct step_sum sum)
{
	step->assigned = (uint8_t)target;
	step->sum = sum;
}

static void decode_bit_field(uint32_t word, struct step *step)
{
	unsigned rotation = field(word, 16, 6), top = field(word, 10, 6),
		 bits = step->is_narrow ? 32 : 64;

	/* lsl, ubfiz and sbfiz multiply, and sxtw keeps a number as it is. */
	if (top < rotation && bits - rotation < 32) {
		assign(step, general(word, 0),
		       scaled_sum(NO_REGISTER, general(word, 5), INT64_C(1) << (bits - rotation)));
	} else if (!rotation && top == 31) {
		assign(step, general(word, 0), sum_of(general(word, 5), 0));
		step->is_narrow = true;
	}
}

static void decode_immediate(uint32_t word, struct step *step)
{
	step->is_narrow = !field(word, 31, 1);
	step->clobbered = register_bit(general(word, 0));
	if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		uint64_t distance = (uint64_t)(signed_field(word, 5, 19) * 4 + field(word, 29, 2));

		assign(step, general(word, 0),
		       linked_sum(step->is_narrow ? step->address + distance
						  : ((step->address >> PAGE_BITS) + distance)
							    << PAGE_BITS));
		step->is_narrow = false;
	} else if ((word & 0x1f800000) == 0x11000000) { /* add, sub */
		int64_t amount = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);

		assign(step, field(word, 29, 1) ? general(word, 0) : field(word, 0, 5),
		       sum_of(field(word, 5, 5), field(word, 30, 1) ? -amount : amount));
	} else if ((word & 0x7fc00000) == 0x52800000) { /* movz, of the lower half */
		assign(step, general(word, 0),
		       sum_of(NO_REGISTER, (int64_t)field(word, 5, 16) << 16 * field(word, 21, 1)));
	} else if ((word & 0x3f800000) == 0x13000000) { /* sbfm, ubfm */
		decode_bit_field(word, step);
	} else if ((word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3) { /* and, orr */
		step->clobbered = register_bit(field(word, 0, 5));
	}
}

static void decode_registers(uint32_t word, struct step *step)
{
	unsigned first = general(word, 5), second = general(word, 16);
	int64_t sign = field(word, 30, 1) ? -1 : 1;

	step->is_narrow = !field(word, 31, 1);
	if ((word & 0x3fe00000) == 0x3a400000) /* ccmp has flags where others have a target */
		return;
	step->clobbered = register_bit(general(word, 0));
	if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
		assign(step, general(word, 0), sum_of(second, 0));
	} else if ((word & 0x1fe08000) == 0x0b000000) { /* add and sub, shifted left */
		assign(step, general(word, 0),
		       scaled_sum(first, second, sign * (INT64_C(1) << field(word, 10, 5))));
	} else if ((word & 0x1fe00000) == 0x0b200000) { /* the same, extended */
		assign(step, field(word, 29, 1) ? general(word, 0) : field(word, 0, 5),
		       scaled_sum(field(word, 5, 5), second, sign * (1 << field(word, 10, 3))));
	} else if ((word & 0x7fe00c00) == 0x1a800000) { /* csel */
		assign(step, general(word, 0), scaled_sum(first, second, 1));
		step->is_choice = true;
	} else if ((word & 0x7fe08000) == 0x1b000000 ||
		   (word & 0xff608000) == 0x9b200000) { /* madd, smaddl, umaddl */
		assign(step, general(word, 0), scaled_sum(general(word, 10), first, 1));
		step->factor = (uint8_t)second;
		step->is_product = true;
	}
}

static void decode_branch(uint32_t word, struct step *step)
{
	int64_t distance;

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		step->flow = field(word, 31, 1) ? STEP_CALL : STEP_JUMP;
		distance = signed_field(word, 0, 26);
	} else if ((word & 0x7e000000) == 0x34000000 || (word & 0xff000000) == 0x54000000) {
		step->flow = STEP_BRANCH; /* cbz, b.cond */
		distance = signed_field(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		step->flow = STEP_BRANCH;
		distance = signed_field(word, 5, 14);
	} else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr, ret */
		unsigned kind = field(word, 21, 3);

		step->flow = kind == 0 ? STEP_COMPUTED_JUMP : kind == 1 ? STEP_CALL : STEP_STOP;
		return;
	} else {
		step->is_padding = word == 0xd503201f;
		if ((word & 0xffe00000) == 0xd4200000) /* brk */
			step->flow = STEP_STOP;
		else if ((word & 0xff000000) == 0xd4000000) /* svc */
			step->clobbered = register_bit(0);
		else if ((word & 0xffe00000) == 0xd5200000) /* mrs */
			step->clobbered = register_bit(general(word, 0));
		else if ((word & 0xfffff000) == 0xd50b7000) /* dc zva and its kin */
			step->access = STEP_OPAQUE;
		return;
	}
	step->target = step->address + (uint64_t)distance * INSTRUCTION_SIZE;
}

/* Notes the register that is loaded or stored as the first or the second. */
static void transfer(struct step *step, size_t which, uint8_t number, bool is_whole)
{
	if (step->is_vector)
		return;
	if (!step->writes)
		step->clobbered |= register_bit(number);
	if (is_whole)
		(step->writes ? step->stored : step->loaded)[which] = number;
}

/* In both classes that have them, mode 1 is post-indexed and mode 3 pre-indexed. */
static void index_base(struct step *step, unsigned mode, int64_t distance)
{
	step->place.displacement = mode == 1 ? 0 : distance;
	if (mode & 1)
		assign(step, step->place.base, sum_of(step->place.base, distance));
}

static void decode_pair(uint32_t word, struct step *step)
{
	unsigned size = 4U << (step->is_vector ? field(word, 30, 2) : field(word, 31, 1));

	step->writes = !field(word, 22, 1);
	step->width = (uint16_t)(2 * size);
	index_base(step, field(word, 23, 2), signed_field(word, 15, 7) * size);
	transfer(step, 0, general(word, 0), size == POINTER_SIZE);
	transfer(step, 1, general(word, 10), size == POINTER_SIZE);
}

static void decode_single(uint32_t word, struct step *step)
{
	unsigned operation = field(word, 22, 2), mode = field(word, 10, 2);
	bool is_prefetch = !step->is_vector && step->width == POINTER_SIZE && operation == 2;

	if (step->is_vector && operation & 2)
		step->width = 16;
	step->writes = step->is_vector ? !(operation & 1) : !operation;
	if (field(word, 24, 1)) {
		step->place.displacement = (int64_t)field(word, 10, 12) * step->width;
	} else if (!field(word, 21, 1)) {
		index_base(step, mode, signed_field(word, 12, 9));
	} else if (mode == 2) {
		step->place = scaled_sum(step->place.base, general(word, 16),
					 field(word, 12, 1) ? step->width : 1);
	} else { /* ldadd and its kin, or a load that authenticates its base */
		step->access = mode ? STEP_OPAQUE : STEP_MEMORY;
		step->writes = true;
		step->clobbered = register_bit(general(word, 0)) |
				  (mode ? register_bit(general(word, 5)) : 0);
		return;
	}
	if (!is_prefetch)
		transfer(step, 0, general(word, 0), step->width == POINTER_SIZE);
}

/* ldxr, stxr, ldar, stlr and cas. */
static void decode_exclusive(uint32_t word, struct step *step)
{
	bool is_ordered = field(word, 23, 1), is_pair = field(word, 21, 1);

	step->writes = is_pair || !field(word, 22, 1);
	if (is_pair)
		step->clobbered = 3 * register_bit(general(word, 16)) |
				  register_bit(general(word, 0)) | register_bit(general(word, 10));
	else if (step->writes && !is_ordered)
		step->clobbered = register_bit(general(word, 16));
	else
		transfer(step, 0, general(word, 0), step->width == POINTER_SIZE);
}

static void decode_access(uint32_t word, struct step *step)
{
	step->access = STEP_MEMORY;
	step->is_vector = field(word, 26, 1);
	step->place = sum_of(field(word, 5, 5), 0);
	step->width = (uint16_t)(1U << field(word, 30, 2));
	if ((word & 0x38000000) == 0x28000000) {
		decode_pair(word, step);
	} else if ((word & 0x38000000) == 0x38000000) {
		decode_single(word, step);
	} else if ((word & 0x3f000000) == 0x08000000) {
		decode_exclusive(word, step);
	} else if ((word & 0xbe000000) == 0x0c000000) { /* ld1 to st4, of at least one byte */
		step->writes = !field(word, 22, 1);
		step->width = field(word, 24, 1) ? 1 : (uint16_t)(8U << field(word, 30, 1));
		step->clobbered = field(word, 23, 1) ? register_bit(step->place.base) : 0;
	} else { /* literals, tags, and the instructions that copy or fill */
		bool is_literal = (word & 0x3b000000) == 0x18000000;

		step->access = STEP_OPAQUE;
		step->clobbered = is_literal ? register_bit(general(word, 0)) : ~register_bit(SP);
	}
}

struct step arm64_step(uint32_t word, uint64_t address)
{
	struct step step = idle_step(address, INSTRUCTION_SIZE);

	if ((word & 0x1c000000) == 0x10000000) {
		decode_immediate(word, &step);
	} else if ((word & 0x1c000000) == 0x14000000) {
		decode_branch(word, &step);
	} else if ((word & 0x0a000000) == 0x08000000) {
		decode_access(word, &step);
	} else if ((word & 0x0e000000) == 0x0a000000) {
		decode_registers(word, &step);
	} else if ((word & 0x0e000000) == 0x0e000000) {
		/* Of floating point and SIMD, only conversions, smov and umov write a general one.
		 */
		if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000 ||
		    (word & 0xbfe0ec00) == 0x0e002c00)
			step.clobbered = register_bit(general(word, 0));
	} else { /* SVE and SME */
		step.access = field(word, 31, 1) ? STEP_OPAQUE : STEP_NO_ACCESS;
		step.clobbered = register_bit(field(word, 0, 5));
	}
	return step;
}
