#include "arch/arch.h"

#include "base/text.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <endian.h>

enum { INSTRUCTION_SIZE = 4, FP = 29, LR, SP, PC };

static const char *const register_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc"};

/* perf, struct sigcontext and DWARF agree on the order. */
static const int8_t dwarf_numbers[ARRAY_SIZE(register_names)] = {
	0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,       16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, UNWIND_PC};

static uint32_t instruction_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return le32toh(word);
}

/* bl, or else blr with or without pointer authentication. */
static bool is_call(const uint8_t *code)
{
	uint32_t word = instruction_at(code);

	return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
}

static size_t decode_stub(const struct plt_stub *stub, uint64_t *slot)
{
	size_t at = stub->room >= 4 && instruction_at(stub->code) == 0xd503245f ? 4 : 0; /* bti c */

	if (at + 8 > stub->room)
		return 0;
	uint32_t adrp = instruction_at(stub->code + at), load = instruction_at(stub->code + at + 4);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	uint64_t sign = UINT64_C(1) << 20;

	*slot = (((stub->address + at) >> 12) + (pages ^ sign) - sign) * 4096 +
		(load >> 10 & 0xfff) * 8;
	return at + 8;
}

static enum flow flow_of(const char *mnemonic)
{
	static const char *const jumps[] = {"b.", "bra", "cbz", "cbnz", "tbz", "tbnz"};

	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++)
		if (text_starts_with(mnemonic, jumps[i]))
			return FLOW_JUMP;
	if (text_equal(mnemonic, "b") || text_equal(mnemonic, "br"))
		return FLOW_JUMP;
	if (text_equal(mnemonic, "bl") || text_starts_with(mnemonic, "blr"))
		return FLOW_CALL;
	return text_starts_with(mnemonic, "ret") ? FLOW_RETURN : FLOW_NONE;
}

const struct arch arch_arm64 = {
	.family = "arm64",
	.uname_prefixes = {"aarch64", "arm64"},
	.machine = EM_AARCH64,

	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unnamed_register_prefix = 'x',
	.all_registers = REGISTER_RANGE(0, PC),
	.leaf_registers = 1 << LR,
	.argument_register = 1,
	.pc_register = UINT64_C(1) << PC,
	.sp_register = UINT64_C(1) << (PC - 1),

	.dwarf_numbers = dwarf_numbers,
	.dwarf_count = SP + 1,
	.word_size = 8,
	.sp = SP,
	.fp = FP,
	.callee_saved = REGISTER_RANGE(19, FP),
	.address_mask = (UINT64_C(1) << 48) - 1,
	.frameless = {{.bytes = "\xfd\x7b\xbf\xa9"},  /* stp x29, x30, [sp, #-16]! */
		      {.bytes = "\xc0\x03\x5f\xd6"}}, /* ret */

	.sigreturn = "\x68\x11\x80\xd2\x01\0\0\xd4", /* mov x8, #139; svc #0 */
	.sigreturn_size = 8,
	.context_offset = 128 + 176 + 8, /* past siginfo, to uc_mcontext, past the fault address */
	.context = dwarf_numbers,
	.context_count = ARRAY_SIZE(dwarf_numbers),
	.has_partial_signal_table = true,

	.link = LR,
	.call_size = INSTRUCTION_SIZE,
	.is_call = is_call,

	.decode_stub = decode_stub,
	.stub_alignment = INSTRUCTION_SIZE,

	.disassembler = DISASSEMBLER_CAPSTONE,
	.capstone_arch = CS_ARCH_ARM64,
	.capstone_mode = CS_MODE_LITTLE_ENDIAN,
	.flow_of = flow_of,
	.instruction_size = INSTRUCTION_SIZE,
};
