/* An object's machine code. */
#pragma once

#include "object/disassemble.h"
#include "symbol/symbolizer.h"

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

struct data_access;

/* What the instruction at a position reads or writes. Fails if the decoder is not installed. */
MUST_CHECK struct tacho_error *object_data_access(struct object *object, uint64_t position,
						  struct data_access *access);
/* The same for an address that object_variable takes. */
MUST_CHECK struct tacho_error *
object_variable_access(struct object *object, uint64_t linked_address, struct data_access *access);

struct cfi_row;

/*
 * From .eh_frame, or else .debug_frame. *row, which lives as long as the object, is NULL if no
 * table covers the position or the file is not for that ELF machine.
 */
MUST_CHECK struct tacho_error *object_cfi_row(struct object *object, uint16_t machine,
					      uint64_t position, const struct cfi_row **row);
