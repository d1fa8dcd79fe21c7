/* Machine code as instructions, for x86 and arm64, by way of capstone. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "symbol/code.h"

enum flow { FLOW_NONE, FLOW_JUMP, FLOW_CALL, FLOW_RETURN };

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
 * Appends instructions that cover every byte; what capstone does not know is "(bad)". Texts go in
 * the arena. x86 is in AT&T's syntax unless Intel's is asked for.
 */
MUST_CHECK struct tacho_error *disassemble(const struct object_code *code, bool intel_syntax,
					   struct arena *arena, instruction_vec *instructions);
