/* What an entry of an unwind table covers, and whether it keeps to the limits of docs/limits.md. */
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

struct cfi_extent {
	uint64_t start, size; /* the size is 0 for anything but a sound FDE */
	uint64_t next_entry;  /* 0 after the last */
};

struct cfi_extent cfi_entry_extent(const struct cfi_table *table, uint64_t table_address,
				   uint64_t offset);
