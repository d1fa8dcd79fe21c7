/* What an instruction does to the general registers and to memory, on any architecture. */
#pragma once

#include "base/vec.h"

/* Registers have their DWARF numbers. */
enum { STEP_REGISTERS = 32, NO_REGISTER = STEP_REGISTERS, STEP_TRANSFERS = 2, POINTER_SIZE = 8 };
enum { SOME_NUMBER = NO_REGISTER + 1 }; /* as an index: an operand in memory */

/* base + index * scale + displacement. Without a scale there is no index. */
struct step_sum {
	int64_t displacement, scale;
	uint8_t base, index;
	bool is_linked; /* the displacement is an address in the file, from the program counter */
};

enum step_flow { STEP_ON, STEP_BRANCH, STEP_JUMP, STEP_COMPUTED_JUMP, STEP_CALL, STEP_STOP };

enum step_access {
	STEP_NO_ACCESS,
	STEP_MEMORY, /* at `place` */
	STEP_STACK,  /* a push, a pop or a return address; at `place` if it has a width */
	STEP_CANARY,
	STEP_OPAQUE, /* somewhere that no one sum gives */
};

struct step {
	uint64_t address;
	uint64_t target; /* of a direct jump or call; else 0 */
	enum step_flow flow;
	uint8_t size;
	bool is_padding;
	bool fuses; /* with a branch that follows it */

	enum step_access access;
	struct step_sum place;
	uint16_t width;
	bool writes, is_vector;
	/* The registers that are moved whole, from or to one word each. */
	uint8_t loaded[STEP_TRANSFERS], stored[STEP_TRANSFERS];

	uint8_t assigned; /* gets `sum` */
	struct step_sum sum;
	bool is_narrow;  /* the sum has 32 bits */
	bool is_choice;  /* it gets the sum's base or its index */
	bool is_product; /* the index is also multiplied by the register `factor` */
	uint8_t factor;
	uint32_t clobbered; /* a bit for each register that changes in any other way, at least */
};

typedef VEC(struct step) step_vec;

static inline struct step_sum sum_of(unsigned base, int64_t displacement)
{
	return (struct step_sum){.base = (uint8_t)base, .displacement = displacement};
}

static inline struct step_sum scaled_sum(unsigned base, unsigned index, int64_t scale)
{
	return (struct step_sum){.base = (uint8_t)base,
				 .index = (uint8_t)index,
				 .scale = index == NO_REGISTER ? 0 : scale};
}

static inline struct step_sum linked_sum(uint64_t address)
{
	return (struct step_sum){
		.base = NO_REGISTER, .displacement = (int64_t)address, .is_linked = true};
}

static inline struct step idle_step(uint64_t address, size_t size)
{
	return (struct step){.address = address,
			     .size = (uint8_t)size,
			     .loaded = {NO_REGISTER, NO_REGISTER},
			     .stored = {NO_REGISTER, NO_REGISTER},
			     .assigned = NO_REGISTER};
}

static inline uint32_t register_bit(unsigned number)
{
	return number < STEP_REGISTERS ? UINT32_C(1) << number : 0;
}

/* From the encoding itself: capstone 4 gives no widths, and does not know the atomics. */
struct step arm64_step(uint32_t word, uint64_t address);
