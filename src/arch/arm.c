/* 32-bit Arm, of which tacho reads only the symbols. */
#include "arch/arch.h"

#include <elf.h>

const struct arch arch_arm = {
	.family = "arm",
	.uname_prefixes = {"arm"},
	.machine = EM_ARM,
	.function_mode_bits = 1, /* Thumb */
};
