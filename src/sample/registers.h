/* The registers that this architecture's samples can hold, in the kernel's order. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#define REGISTER_NAMES                                                                         \
	"ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip", "flags", "cs", "ss", "ds", "es", \
		"fs", "gs", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"
/* A 64-bit kernel does not save ds, es, fs and gs. */
#define ALL_REGISTERS UINT64_C(0xff0fff)
#define LINK_REGISTER UINT64_C(0)
#elif defined(__aarch64__)
#define REGISTER_NAMES                                                                          \
	"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", \
		"x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",    \
		"x25", "x26", "x27", "x28", "x29", "lr", "sp", "pc"
#define ALL_REGISTERS ((UINT64_C(1) << 33) - 1)
#define LINK_REGISTER (UINT64_C(1) << 30)
#else
#define REGISTER_NAMES ""
#define ALL_REGISTERS UINT64_C(0)
#define LINK_REGISTER UINT64_C(0)
#endif
