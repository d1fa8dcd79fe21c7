/*
 * The instructions at which a call of a function can end. Probing those leaves the stack alone,
 * unlike the kernel's return probes, whose false return address breaks exceptions and Go.
 */
#pragma once

#include "object/disassemble.h"
#include "probe/program.h"

enum { FOLLOWED_FUNCTION_LIMIT = 64 };

enum exit_kind {
	EXIT_RETURN,
	EXIT_BLIND_JUMP, /* to code that is not known: a tail call, or else a switch statement */
	EXIT_RESTART,    /* a jump to the function's first instruction, which is no new call */
};

struct function_exit {
	struct program *program;
	uint64_t address;
	enum exit_kind kind;
};

typedef VEC(struct function_exit) function_exit_vec;

/*
 * Appends those of the function and of all that it jumps to, in any program of the set. Fails if
 * its code cannot be probed safely.
 */
MUST_CHECK struct tacho_error *function_find_exits(const struct program_set *set,
						   struct program *program,
						   const struct program_function *function,
						   function_exit_vec *exits);

/* Fails unless an instruction that the kernel can probe starts at the address. */
MUST_CHECK struct tacho_error *program_check_instruction(struct program *program, uint64_t address);
