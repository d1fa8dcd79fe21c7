#include "unwind/unwind_frame.h"

#include <elf.h>

#define BITS(first, last) ((UINT32_C(2) << (last)) - (UINT32_C(1) << (first)))

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15 };

/* As in asm/perf_regs.h, where the flags and the segment registers follow the PC. */
static const int8_t x86_64_sampled[] = {RAX,       RBX, RCX, RDX, RSI, RDI, RBP, RSP,
					UNWIND_PC, -1,  -1,  -1,  -1,  -1,  -1,  -1,
					R8,        R9,  R10, R11, R12, R13, R14, R15};

/* As in struct sigcontext. */
static const int8_t x86_64_context[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,      RDI,
					RSI, RBP, RBX, RDX, RAX, RCX, RSP, UNWIND_PC};

static const struct unwind_arch x86_64 = {
	.machine = EM_X86_64,
	.sp = RSP,
	.fp = RBP,
	.link = CFI_REGISTERS,
	.callee_saved = BITS(RBX, RBX) | BITS(RBP, RBP) | BITS(R12, R15),
	.address_mask = UINT64_MAX,
	.sampled = x86_64_sampled,
	.sampled_count = ARRAY_SIZE(x86_64_sampled),
	.sigreturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", /* mov $15, %rax; syscall */
	.sigreturn_size = 9,
	.context_offset = 40, /* of uc_mcontext */
	.context = x86_64_context,
	.context_count = ARRAY_SIZE(x86_64_context),
};

/* perf, struct sigcontext and DWARF agree: x0 to x30, then the stack pointer and the PC. */
static const int8_t arm64_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				     22, 23, 24, 25, 26, 27, 28, 29, 30, 31, UNWIND_PC};

static const struct unwind_arch arm64 = {
	.machine = EM_AARCH64,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.callee_saved = BITS(19, 29),
	.address_mask = (UINT64_C(1) << 48) - 1,
	.sampled = arm64_order,
	.sampled_count = ARRAY_SIZE(arm64_order),
	.sigreturn = "\x68\x11\x80\xd2\x01\0\0\xd4", /* mov x8, #139; svc #0 */
	.sigreturn_size = 8,
	.context_offset = 128 + 176 + 8, /* past siginfo, to uc_mcontext, past the fault address */
	.context = arm64_order,
	.context_count = ARRAY_SIZE(arm64_order),
};

const struct unwind_arch *unwind_arch_for(uint16_t machine)
{
	return machine == EM_X86_64 ? &x86_64 : machine == EM_AARCH64 ? &arm64 : NULL;
}
