/* x86-64, and i386, which shares its instructions and its sampled registers. */
#include "arch/arch.h"

#include <elf.h>
#include <endian.h>
#include <string.h>

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const char *const register_names[] = {
	"ax", "bx", "cx", "dx", "si", "di", "bp",  "sp",  "ip",  "flags", "cs",  "ss",
	"ds", "es", "fs", "gs", "r8", "r9", "r10", "r11", "r12", "r13",   "r14", "r15"};

static const int8_t dwarf_numbers[ARRAY_SIZE(register_names)] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, UNWIND_PC, -1,  -1,  -1,
	-1,  -1,  -1,  -1,  R8,  R9,  R10, R11, R12,       R13, R14, R15};

/* As in struct sigcontext. */
static const int8_t context[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,      RDI,
				 RSI, RBP, RBX, RDX, RAX, RCX, RSP, UNWIND_PC};

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const int8_t dwarf_numbers_32[ARRAY_SIZE(register_names)] = {
	EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, UNWIND_PC, -1, -1, -1,
	-1,  -1,  -1,  -1,  -1,  -1,  -1,  -1,  -1,        -1, -1, -1};

enum { LONGEST_CALL = 7 }; /* without its prefixes */

static bool is_call(const uint8_t *code)
{
	if (code[LONGEST_CALL - 5] == 0xe8)
		return true;
	/* An indirect one: 0xff, then 2 in the middle of the ModRM byte. */
	for (size_t at = 0; at + 2 <= LONGEST_CALL; at++) {
		unsigned mode = code[at + 1] >> 6, base = code[at + 1] & 7;
		bool has_index = mode != 3 && base == 4;

		if (has_index && at + 2 < LONGEST_CALL)
			base = code[at + 2] & 7;
		size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;

		if (code[at] == 0xff && (code[at + 1] >> 3 & 7) == 2 &&
		    at + 2 + has_index + displacement == LONGEST_CALL)
			return true;
	}
	return false;
}

/* __kernel_vsyscall pushes three registers, then copies esp (sysenter) or ecx (syscall) to ebp. */
static bool leave_system_call(const uint8_t *stack, size_t size, uint64_t *registers)
{
	struct {
		uint32_t ebp, edx, ecx, return_address;
	} pushed;

	if (size < sizeof(pushed))
		return false;
	memcpy(&pushed, stack, sizeof(pushed));
	if (pushed.edx != registers[EDX] ||
	    (registers[EBP] != pushed.ebp && registers[EBP] != pushed.ecx &&
	     registers[EBP] != registers[ESP]))
		return false;
	registers[EBP] = pushed.ebp;
	registers[ESP] += sizeof(pushed);
	registers[UNWIND_PC] = pushed.return_address;
	return true;
}

static bool leave_signal(const uint8_t *stack, size_t size, uint64_t *registers)
{
	/* After the signal's number; with SA_SIGINFO, also two pointers, siginfo and uc_stack. */
	static const size_t offsets[] = {4, 12 + 128 + 20};
	struct {
		uint32_t segments[4], pushed[EDI + 1], trap, error, eip, cs, flags, esp_again;
	} saved;

	for (size_t i = 0; i < ARRAY_SIZE(offsets) && offsets[i] + sizeof(saved) <= size; i++) {
		memcpy(&saved, stack + offsets[i], sizeof(saved));
		if (!saved.esp_again || saved.esp_again != saved.pushed[EDI - ESP] ||
		    (saved.cs & 3) != 3)
			continue;
		for (size_t number = EAX; number <= EDI; number++)
			registers[number] = saved.pushed[EDI - number];
		registers[UNWIND_PC] = saved.eip;
		return true;
	}
	return false;
}

static bool leave_vdso_32(const uint8_t *stack, size_t size, bool interrupted, uint64_t *registers)
{
	return (interrupted ? leave_system_call : leave_signal)(stack, size, registers);
}

static bool stub_has(const struct plt_stub *stub, size_t at, const char *opcode,
		     size_t operand_size)
{
	return at + strlen(opcode) + operand_size <= stub->room &&
	       memcmp(stub->code + at, opcode, strlen(opcode)) == 0;
}

static size_t decode_jump(const struct plt_stub *stub, bool is_64_bit, uint64_t *slot)
{
	size_t at = 0;
	uint64_t base;
	uint32_t distance;

	if (stub_has(stub, at, "\xf3\x0f\x1e", 1)) /* endbr */
		at += 4;
	if (stub_has(stub, at, "\x41\xbb", 4)) /* mov $index, %r11d */
		at += 6;
	if (stub_has(stub, at, "\xf2", 0)) /* bnd */
		at += 1;
	if (stub_has(stub, at, "\xff\x25", 4))
		base = is_64_bit ? stub->address + at + 6 : 0;
	else if (!is_64_bit && stub_has(stub, at, "\xff\xa3", 4))
		base = stub->got;
	else
		return 0;
	memcpy(&distance, stub->code + at + 2, sizeof(distance));
	*slot = base + (uint64_t)(int32_t)le32toh(distance);
	return at + 6;
}

static size_t decode_stub_64(const struct plt_stub *stub, uint64_t *slot)
{
	return decode_jump(stub, true, slot);
}

static size_t decode_stub_32(const struct plt_stub *stub, uint64_t *slot)
{
	return decode_jump(stub, false, slot);
}

const struct arch arch_x86_64 = {
	.family = "x86",
	.uname_prefixes = {"x86_64", "amd64"},
	.compat = &arch_i386,
	.machine = EM_X86_64,

	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.prints_capitals = true,
	.all_registers = 0xff0fff,   /* a 64-bit kernel does not save ds, es, fs and gs */
	.argument_register = 1 << 5, /* di */
	.pc_register = 1 << 8,
	.sp_register = 1 << 7,
	.has_weight_struct = true,

	.dwarf_numbers = dwarf_numbers,
	.dwarf_count = RIP + 1,
	.word_size = 8,
	.sp = RSP,
	.fp = RBP,
	.pc_column = RIP, /* a PLT's expression reads it */
	.callee_saved = 1 << RBX | 1 << RBP | REGISTER_RANGE(R12, R15),
	.address_mask = UINT64_MAX,
	.frameless = {{.bytes = "\xf3\x0f\x1e\xfa"}, /* endbr64 */
		      {.bytes = "\x55\x48\x89\xe5"}, /* push %rbp; mov %rsp, %rbp */
		      {.bytes = "\x48\x89\xe5", .pushed_frame_pointer = true},
		      {.bytes = "\xc3"}}, /* ret */

	.sigreturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", /* mov $15, %rax; syscall */
	.sigreturn_size = 9,
	.context_offset = 40, /* of uc_mcontext */
	.context = context,
	.context_count = ARRAY_SIZE(context),

	.link = CFI_REGISTERS,
	.call_size = LONGEST_CALL,
	.is_call = is_call,

	.decode_stub = decode_stub_64,
	.stub_alignment = 8,

	.disassembler = DISASSEMBLER_ZYDIS,
};

const struct arch arch_i386 = {
	.family = "x86",
	.uname_prefixes = {"i386", "i486", "i586", "i686", "x86"},
	.machine = EM_386,

	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.prints_capitals = true,

	.dwarf_numbers = dwarf_numbers_32,
	.dwarf_count = EIP + 1,
	.word_size = 4,
	.sp = ESP,
	.fp = EBP,
	.pc_column = EIP,
	.callee_saved = 1 << EBX | REGISTER_RANGE(EBP, EDI),
	.address_mask = UINT32_MAX,
	.frameless = {{.bytes = "\xf3\x0f\x1e\xfb"}, /* endbr32 */
		      {.bytes = "\x55\x89\xe5"},     /* push %ebp; mov %esp, %ebp */
		      {.bytes = "\x89\xe5", .pushed_frame_pointer = true},
		      {.bytes = "\xc3"}}, /* ret */

	.leave_vdso = leave_vdso_32,

	.link = CFI_REGISTERS,
	.call_size = LONGEST_CALL,
	.is_call = is_call,

	.decode_stub = decode_stub_32,
	.stub_alignment = 8,

	.disassembler = DISASSEMBLER_ZYDIS,
};
