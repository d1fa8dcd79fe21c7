/* An object's machine code. */
#pragma once

#include "symbol/symbolizer.h"

struct object_code {
	const uint8_t *bytes; /* from the position on; they live as long as the object */
	size_t size;          /* to the end of the segment; 0 if the file is missing */
	uint64_t address;     /* the linked address of the first byte */
	uint16_t machine;     /* as EM_X86_64 */
	bool is_64_bit, is_big_endian;
};

/* For a file, the vDSO, and the kernel where its vmlinux is found. Fails only for lack of memory.
 */
MUST_CHECK struct tacho_error *object_code(struct object *object, uint64_t position,
					   struct object_code *code);

/*
 * Just the bytes of one of the object's functions, also from a jitdump or the running kernel. The
 * error says how to get code that is not at hand.
 */
MUST_CHECK struct tacho_error *object_function_code(struct object *object,
						    const struct symbol *function,
						    struct object_code *code);

/* The function that the GOT slot at this address leads to, or NULL. */
MUST_CHECK struct tacho_error *object_import(struct object *object, uint64_t linked_address,
					     const char **name);

enum code_role { CODE_ORDINARY, CODE_PLT, CODE_ENTRY_POINT };

/* What the file's layout alone says about a position at which object_code found code. */
enum code_role object_code_role(const struct object *object, const struct object_code *code);
