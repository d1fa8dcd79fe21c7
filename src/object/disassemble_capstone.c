#include "object/disassemblers.h"

#include "base/dynamic.h"
#include "object/capstone_memory.h"

#include <ctype.h>

#define QUOTED(word) #word
#define CAPSTONE_SONAME(major) "libcapstone.so." QUOTED(major)
#define CAPSTONE_PACKAGE(major) "capstone (on Debian and Ubuntu, libcapstone" QUOTED(major) ")"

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
	struct arena *arena;
	instruction_vec *instructions;
};

/* The handle needs no closing, since with_capstone_memory frees it. */
static struct tacho_error *capstone_open(const struct arch *arch, struct capstone *capstone)
{
	TRY(dynamic_load(CAPSTONE_SONAME(CS_API_MAJOR), CAPSTONE_PACKAGE(CS_API_MAJOR),
			 capstone_functions, capstone));
	capstone->cs_option(0, CS_OPT_MEM, (size_t)&capstone_allocator);
	if (capstone->cs_open(arch->capstone_arch, arch->capstone_mode, &capstone->handle))
		return error_new("this capstone was built without %s", arch->family);
	return NULL;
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

static struct tacho_error *describe(const cs_insn *decoded, const struct arch *arch,
				    struct arena *arena, struct instruction *instruction)
{
	instruction->size = decoded->size;
	TRY_ALLOC((instruction->mnemonic = arena_string(arena, decoded->mnemonic)) &&
		  (instruction->operands = arena_string(arena, decoded->op_str)));
	instruction->flow = arch->flow_of(decoded->mnemonic);
	if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL)
		find_target(instruction);
	return NULL;
}

static struct tacho_error *decode_all(void *context)
{
	const struct disassembly *job = context;
	const struct object_code *code = job->code;
	struct capstone capstone = {0};
	const struct arch *arch = arch_of_machine(code->machine);

	TRY(capstone_open(arch, &capstone));
	for (size_t offset = 0; offset < code->size;) {
		struct instruction next = undecoded_instruction(code, offset);
		const uint8_t *bytes = next.bytes;
		uint64_t address = next.address;
		size_t room = code->size - offset, left = room;
		cs_insn decoded = {0};

		if (capstone.cs_disasm_iter(capstone.handle, &bytes, &left, &address, &decoded) &&
		    decoded.size && decoded.size <= room)
			TRY(describe(&decoded, arch, job->arena, &next));
		else
			next.size = MIN(arch->instruction_size, room);
		TRY(VEC_PUSH(job->instructions, next));
		offset += next.size;
	}
	return NULL;
}

struct tacho_error *disassemble_with_capstone(const struct object_code *code, struct arena *arena,
					      instruction_vec *instructions)
{
	return with_capstone_memory(
		decode_all,
		&(struct disassembly){.code = code, .arena = arena, .instructions = instructions});
}
