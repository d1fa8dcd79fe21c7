/* Whether an entry of an unwind table keeps to the limits of docs/limits.md. */
#pragma once

#include "object/elf_file.h"

#include <elfutils/libdw.h>

struct cfi_table {
	const unsigned char *ident; /* of the ELF file */
	Elf_Data *data;
	bool is_eh_frame;
};

/* Checks the FDE at an offset, and its CIE. */
bool cfi_entry_is_modest(const struct cfi_table *table, uint64_t offset);
bool cfi_table_is_modest(const struct cfi_table *table);
