#include "object/disassemble.h"

#include "base/dynamic.h"
#include "base/text.h"
#include "object/capstone_memory.h"

#include <ctype.h>
#include <elf.h>

#define QUOTED(word) #word
#define CAPSTONE_SONAME(major) "libcapstone.so." QUOTED(major)
#define CAPSTONE_PACKAGE(major) "capstone (on Debian and Ubuntu, libcapstone" QUOTED(major) ")"

enum { ARM64_INSTRUCTION_SIZE = 4, X86_INSTRUCTION_LIMIT = 15 };

struct capstone {
	DYNAMIC_POINTER(cs_open);
	DYNAMIC_POINTER(cs_option);
	DYNAMIC_POINTER(cs_disasm_iter);
	csh handle;
};

static const struct dynamic_function capstone_functions[] = {
	DYNAMIC_FUNCTION(struct capstone, cs_open),
	DYNAMIC_FUNCTION(struct capstone, cs_option),
	DYNAMIC_FUNCTION(struct capstone, cs_disasm_iter),
	{0},
};

struct disassembly {
	const struct object_code *code;
	bool intel_syntax;
	struct arena *arena;
	instruction_vec *instructions;
};

/* The handle needs no closing, since with_capstone_memory frees it. */
static struct tacho_error *capstone_open(const struct object_code *code, bool intel_syntax,
					 struct capstone *capstone)
{
	bool is_arm = code->machine == EM_AARCH64;

	if (!is_arm && code->machine != EM_X86_64 && code->machine != EM_386)
		return error_new(
			"its code is for ELF machine %d, and tacho disassembles only x86 and arm64",
			code->machine);
	TRY(dynamic_load(CAPSTONE_SONAME(CS_API_MAJOR), CAPSTONE_PACKAGE(CS_API_MAJOR),
			 capstone_functions, capstone));
	capstone->cs_option(0, CS_OPT_MEM, (size_t)&capstone_allocator);
	cs_mode mode = is_arm                    ? CS_MODE_LITTLE_ENDIAN
		       : code->machine == EM_386 ? CS_MODE_32
						 : CS_MODE_64;

	if (capstone->cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &capstone->handle))
		return error_new("this capstone was built without %s", is_arm ? "arm64" : "x86");
	if (!is_arm && !intel_syntax)
		capstone->cs_option(capstone->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return NULL;
}

/*
 * The length of an x86 instruction with a VEX or EVEX prefix, or 0 for another. capstone lacks much
 * of AVX-512, and stepping over such an instruction whole keeps those after it right.
 */
static size_t vector_instruction_size(const uint8_t *start, size_t room)
{
	uint8_t bytes[X86_INSTRUCTION_LIMIT] = {0};

	memcpy(bytes, start, MIN(room, sizeof(bytes)));
	size_t prefix = bytes[0] == 0xc5 ? 2 : bytes[0] == 0xc4 ? 3 : bytes[0] == 0x62 ? 4 : 0;
	unsigned map = prefix == 2 ? 1 : bytes[1] & 7, opcode = bytes[prefix];
	unsigned mode = bytes[prefix + 1] >> 6, base = bytes[prefix + 1] & 7;
	bool has_index = mode != 3 && base == 4;
	bool has_immediate =
		map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
					  (opcode >= 0xc4 && opcode <= 0xc6)));

	if (has_index)
		base = bytes[prefix + 2] & 7;
	size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
	return prefix ? prefix + 2 + has_index + displacement + has_immediate : 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (text_starts_with(text, *prefixes))
			return true;
	return false;
}

static enum flow x86_flow(const char *mnemonic)
{
	const char *after_prefix = strrchr(mnemonic, ' ');

	mnemonic = after_prefix ? after_prefix + 1 : mnemonic;
	if (*mnemonic == 'j' || text_starts_with(mnemonic, "loop"))
		return FLOW_JUMP;
	if (text_starts_with(mnemonic, "call"))
		return FLOW_CALL;
	return text_starts_with(mnemonic, "ret") ? FLOW_RETURN : FLOW_NONE;
}

static enum flow arm64_flow(const char *mnemonic)
{
	static const char *const jumps[] = {"b.", "bra", "cbz", "cbnz", "tbz", "tbnz", NULL};

	if (text_equal(mnemonic, "b") || text_equal(mnemonic, "br") ||
	    starts_with_any(mnemonic, jumps))
		return FLOW_JUMP;
	if (text_equal(mnemonic, "bl") || text_starts_with(mnemonic, "blr"))
		return FLOW_CALL;
	return text_starts_with(mnemonic, "ret") ? FLOW_RETURN : FLOW_NONE;
}

/* A direct target is the last operand, and a bare number. */
static void find_target(struct instruction *instruction)
{
	const char *comma = strrchr(instruction->operands, ',');
	const char *operand = comma ? comma + 1 + strspn(comma + 1, " ") : instruction->operands;
	const char *number = operand + (*operand == '#');
	char *end;
	uint64_t target = strtoull(number, &end, 0);

	if (isdigit((unsigned char)*number) && !*end) {
		instruction->target = target;
		instruction->target_at = (size_t)(operand - instruction->operands);
	}
}

/* "-0x10(%rip)" or "[rip - 0x10]". */
static void find_variable(struct instruction *instruction)
{
	const char *operands = instruction->operands, *number = strstr(operands, "(%rip)");
	bool negative;

	if (number) {
		while (number > operands && isalnum((unsigned char)number[-1]))
			number--;
		negative = number > operands && number[-1] == '-';
	} else if ((number = strstr(operands, "[rip ")) && strlen(number) > strlen("[rip + ")) {
		negative = number[strlen("[rip ")] == '-';
		number += strlen("[rip + ");
	} else {
		return;
	}
	uint64_t distance = strtoull(number, NULL, 0);
	instruction->variable =
		instruction->address + instruction->size + (negative ? -distance : distance);
}

static struct tacho_error *describe(const cs_insn *decoded, bool is_arm, struct arena *arena,
				    struct instruction *instruction)
{
	instruction->size = decoded->size;
	TRY_ALLOC((instruction->mnemonic = arena_string(arena, decoded->mnemonic)) &&
		  (instruction->operands = arena_string(arena, decoded->op_str)));
	instruction->flow = is_arm ? arm64_flow(decoded->mnemonic) : x86_flow(decoded->mnemonic);
	if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL)
		find_target(instruction);
	if (!is_arm)
		find_variable(instruction);
	return NULL;
}

static struct tacho_error *decode_all(void *context)
{
	const struct disassembly *job = context;
	const struct object_code *code = job->code;
	struct capstone capstone = {0};
	bool is_arm = code->machine == EM_AARCH64;

	TRY(capstone_open(code, job->intel_syntax, &capstone));
	for (size_t offset = 0; offset < code->size;) {
		struct instruction next = {.address = code->address + offset,
					   .bytes = code->bytes + offset,
					   .size = 0,
					   .mnemonic = "(bad)",
					   .operands = ""};
		const uint8_t *bytes = next.bytes;
		uint64_t address = next.address;
		size_t room = code->size - offset, left = room;
		size_t known = is_arm                       ? ARM64_INSTRUCTION_SIZE
			       : code->machine == EM_X86_64 ? vector_instruction_size(bytes, room)
							    : 0;
		cs_insn decoded = {0};

		if (capstone.cs_disasm_iter(capstone.handle, &bytes, &left, &address, &decoded) &&
		    decoded.size && decoded.size <= room)
			TRY(describe(&decoded, is_arm, job->arena, &next));
		else
			next.size = MIN(MAX(known, 1), room);
		TRY(VEC_PUSH(job->instructions, next));
		offset += next.size;
	}
	return NULL;
}

struct tacho_error *disassemble(const struct object_code *code, bool intel_syntax,
				struct arena *arena, instruction_vec *instructions)
{
	return with_capstone_memory(decode_all,
				    &(struct disassembly){.code = code,
							  .intel_syntax = intel_syntax,
							  .arena = arena,
							  .instructions = instructions});
}
