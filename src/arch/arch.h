/*
 * All that tacho knows about an architecture, and so the checklist for a port: fill in one of these
 * in a file of its own, and list it in arch.c. A part that is left zero is a feature that it lacks.
 */
#pragma once

#include "base/out.h"

/* The unwinder numbers registers as DWARF does, and follows this many and the PC. */
enum { CFI_REGISTERS = 32, UNWIND_PC = CFI_REGISTERS };

#define REGISTER_RANGE(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

enum flow { FLOW_NONE, FLOW_JUMP, FLOW_CALL, FLOW_RETURN };
enum disassembler { DISASSEMBLER_NONE, DISASSEMBLER_ZYDIS, DISASSEMBLER_CAPSTONE };

/* Instructions at which a function has not yet made its frame, or has just given it up. */
struct frameless_code {
	const char *bytes;
	bool pushed_frame_pointer;
};

struct plt_stub {
	uint64_t address;
	const uint8_t *code;
	size_t room;  /* to the end of the section */
	uint64_t got; /* what position-independent code may count from */
};

struct arch {
	/* 1. Identity. */
	const char *family;
	const char *uname_prefixes[5];
	const struct arch *compat;   /* of the 32-bit programs that its kernel runs */
	uint16_t machine;            /* as EM_X86_64 */
	uint64_t function_mode_bits; /* of a function's symbol, which are no part of its address */

	/* 2. Samples. Registers are numbered as in the kernel's asm/perf_regs.h. */
	const char *const *register_names;
	size_t register_count;
	bool prints_capitals;
	char unnamed_register_prefix; /* 0: 'r' */
	uint64_t all_registers;       /* a mask of those that the kernel can sample */
	uint64_t leaf_registers;      /* those that a chain of frame pointers needs beside it */
	uint64_t argument_register;   /* the one with a system call's first argument */
	uint64_t pc_register, sp_register;
	bool has_weight_struct; /* a sample's weight has parts */

	/* 3. Unwinding. Registers have their DWARF numbers. */
	const int8_t *dwarf_numbers; /* of each sampled register; or UNWIND_PC, or -1 */
	uint8_t dwarf_count, sp, fp, word_size;
	uint8_t pc_column; /* where expressions read the PC; 0: nowhere */
	uint32_t callee_saved;
	uint64_t address_mask;              /* removes a pointer's signature */
	struct frameless_code frameless[5]; /* ends with an empty one */

	/* 4. The code that a signal handler returns to, and what the kernel has put on the stack.
	 */
	const char *sigreturn;
	size_t sigreturn_size, context_offset;
	const int8_t *context;
	size_t context_count;
	bool has_partial_signal_table; /* its unwind table, if any, leaves registers out */
	/*
	 * For a vDSO whose image is not at hand. If the stack is that of a system call's or a
	 * signal's code there, sets all the caller's registers and returns true. `interrupted` is
	 * of this frame.
	 */
	bool (*leave_vdso)(const uint8_t *stack, size_t size, bool interrupted,
			   uint64_t *registers);

	/* 5. The register in which a call leaves its return address; CFI_REGISTERS: the stack. */
	uint8_t link, call_size;
	bool (*is_call)(const uint8_t *code); /* whether `call_size` bytes end with a call */

	/* 6. PLTs. Returns the length of the code up to its use of a GOT slot, or 0 for no stub. */
	size_t (*decode_stub)(const struct plt_stub *stub, uint64_t *slot);
	size_t stub_alignment;

	/* 7. Disassembly. Only capstone needs the rest. */
	enum disassembler disassembler;
	int capstone_arch, capstone_mode;
	enum flow (*flow_of)(const char *mnemonic);
	size_t instruction_size;
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm;

/* Each gives one that is all zeros for an architecture that tacho does not know. */
const struct arch *arch_named(const char *uname); /* as in a recording; may be NULL */
const struct arch *arch_of_machine(uint16_t machine);
const struct arch *arch_native(void);

/* A sampled register's name as perf prints it, in five columns. */
void arch_write_register(const struct arch *arch, unsigned number, struct out *out);
