/* The libraries behind disassemble(), each of which is loaded on first need. */
#pragma once

#include "object/disassemble.h"

MUST_CHECK struct tacho_error *disassemble_with_zydis(const struct object_code *code,
						      bool intel_syntax, struct arena *arena,
						      instruction_vec *instructions);
MUST_CHECK struct tacho_error *disassemble_with_capstone(const struct object_code *code,
							 struct arena *arena,
							 instruction_vec *instructions);

static inline struct instruction undecoded_instruction(const struct object_code *code,
						       size_t offset)
{
	return (struct instruction){.address = code->address + offset,
				    .bytes = code->bytes + offset,
				    .size = 1,
				    .mnemonic = "(bad)",
				    .operands = ""};
}
