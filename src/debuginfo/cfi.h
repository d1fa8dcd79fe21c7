/* Call-frame information: how to find the caller of the code at an address. */
#pragma once

#include "arch/arch.h"
#include "object/elf_file.h"

#include <elfutils/libdw.h>

/* Registers have their DWARF numbers. One that is in neither mask keeps its value. */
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

struct cfi;

/* Starts with the file's .eh_frame, if it has the code. The file must outlive it. */
MUST_CHECK struct tacho_error *cfi_create(const struct elf_file *file, struct cfi **cfi);
MUST_CHECK struct tacho_error *cfi_add_debug_frame(struct cfi *cfi, struct elf_file *file);
/* *row, which lives as long as the tables, is NULL if neither covers the address. */
MUST_CHECK struct tacho_error *cfi_find(struct cfi *cfi, uint64_t address,
					const struct cfi_row **row);
/* Of the function that .eh_frame has at the address, or 0. */
MUST_CHECK struct tacho_error *cfi_function_start(struct cfi *cfi, uint64_t address,
						  uint64_t *start);
void cfi_destroy(struct cfi *cfi);
