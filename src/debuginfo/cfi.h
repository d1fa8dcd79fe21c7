/* Call-frame information: how to find the caller of the code at a position. */
#pragma once

#include "symbol/symbolizer.h"

#include <elfutils/libdw.h>

/* Registers have their DWARF numbers. This many cover the integer ones of x86-64 and arm64. */
enum { CFI_REGISTERS = 32 };

/* A register that is in neither mask keeps its value. */
struct cfi_row {
	Dwarf_Frame *frame; /* only kept for the rules that need the interpreter */
	uint32_t saved;     /* these registers lie at the CFA plus saved_at[] */
	uint32_t computed;  /* ask `frame` for these */
	int32_t cfa_offset;
	uint8_t cfa_register; /* CFI_REGISTERS: ask `frame` */
	uint8_t return_register;
	bool is_outermost, is_signal_frame;
	int16_t saved_at[CFI_REGISTERS];
};

/*
 * From .eh_frame, or else .debug_frame. *row, which lives as long as the object, is NULL if no
 * table covers the position or the file is not for that ELF machine.
 */
MUST_CHECK struct tacho_error *object_cfi_row(struct object *object, uint16_t machine,
					      uint64_t position, const struct cfi_row **row);

struct cfi;
void cfi_destroy(struct cfi *cfi);
