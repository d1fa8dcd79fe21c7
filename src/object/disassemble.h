/* Machine code as instructions. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "base/vec.h"

struct object_code {
	const uint8_t *bytes; /* from the position on; they live as long as the object */
	size_t size;          /* to the end of the segment; 0 if the file is missing */
	uint64_t address;     /* the linked address of the first byte */
	uint16_t machine;     /* as EM_X86_64 */
};

struct instruction {
	uint64_t address; /* linked */
	const uint8_t *bytes;
	size_t size;
	const char *mnemonic, *operands;
	enum flow flow;
	uint64_t target;   /* of a direct jump or call; else 0 */
	size_t target_at;  /* where it starts in `operands`, which it ends */
	uint64_t variable; /* the memory that an operand names relative to itself; else 0 */
};

typedef VEC(struct instruction) instruction_vec;

/*
 * Appends instructions that cover every byte; what cannot be decoded is "(bad)". Texts go in
 * the arena. x86 is in AT&T's syntax unless Intel's is asked for.
 */
MUST_CHECK struct tacho_error *disassemble(const struct object_code *code, bool intel_syntax,
					   struct arena *arena, instruction_vec *instructions);
