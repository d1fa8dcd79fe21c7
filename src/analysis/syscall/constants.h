/* The names of flags and other constants that system calls take. */
#pragma once

#include "arch/arch.h"

struct constant {
	const char *name; /* NULL ends a list */
	uint32_t value;
};

/* A value is one of the choices, in the bits of their mask, and any of the flags. */
struct constant_set {
	const char *name;
	const struct arch *arch; /* NULL: any */
	uint32_t choice_mask;
	const struct constant *choices, *flags;
};

/* NULL if there is none of that name. */
const struct constant_set *constant_set_named(const char *name, const struct arch *arch);
/* As "O_RDONLY|O_CLOEXEC". What has no name is written as a number. */
void constants_write(struct out *out, const struct constant_set *set, uint32_t value);

/* As "SIGINT". */
void signal_write(struct out *out, int number);
/* As "ENOENT", or NULL. The kernel's own, which only a tracer sees, are among them. */
const char *errno_name(int number);
const char *errno_description(int number);
