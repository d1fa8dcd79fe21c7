/* The system calls of x86-64 and arm64. */
#pragma once

#include "arch/arch.h"

struct syscall_row {
	const char *name; /* NULL ends the table */
	int16_t x86_64, arm64;
	/* As "fd:fd buf:ptr count:ulong"; analysis/syscall/signature.h has the kinds. NULL:
	 * unknown. */
	const char *arguments;
};

extern const struct syscall_row syscall_rows[];

/* -1 if the architecture lacks the call. */
int syscall_row_number(const struct syscall_row *row, const struct arch *arch);
