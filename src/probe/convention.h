/* Where a function's caller leaves things, in the words of the kernel's probe definitions. */
#pragma once

#include "arch/arch.h"

struct calling_convention {
	const struct arch *arch;
	const uint8_t *arguments; /* DWARF's numbers of the registers for integers, in order */
	size_t argument_count;
	uint8_t result, goroutine;
	uint8_t entry_cfa;          /* how far above the stack pointer the CFA is on entry */
	bool passes_result_address; /* of a large result, as the first argument */
	const char *return_address; /* on entry and at a return */
};

/* NULL for a machine other than x86-64 and arm64. */
const struct calling_convention *calling_convention_of(uint16_t machine);

/* As "di", or NULL for a register that probes cannot read. */
const char *convention_register(const struct calling_convention *convention, uint64_t dwarf_number);
