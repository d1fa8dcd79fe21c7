#include "object/disassemblers.h"

struct tacho_error *disassemble(const struct object_code *code, bool intel_syntax,
				struct arena *arena, instruction_vec *instructions)
{
	switch (arch_of_machine(code->machine)->disassembler) {
	case DISASSEMBLER_ZYDIS:
		return disassemble_with_zydis(code, intel_syntax, arena, instructions);
	case DISASSEMBLER_CAPSTONE:
		return disassemble_with_capstone(code, arena, instructions);
	default:
		return error_new(
			"its code is for ELF machine %d, and tacho disassembles only x86 and arm64",
			code->machine);
	}
}
