/* The symbols of an ELF file, by linked address. Names point into the file. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

/*
 * Adds the functions and variables of .symtab and of the dynamic symbol table. The file may be
 * NULL. A kernel module's code is laid out from address 0, as the kernel does it.
 */
MUST_CHECK struct tacho_error *elf_read_symbols(const struct elf_file *file,
						struct symbol_table *table);

/* The strings that a section of symbols refers to. */
struct bytes elf_linked_names(const struct elf_file *file, Elf_Scn *symbols);

/*
 * Fills `stubs` with the PLT entries of a file, each under its target's name.
 * `symbols` is the file's finished table, which names the targets of indirect functions.
 */
MUST_CHECK struct tacho_error *elf_read_plt(const struct elf_file *file,
					    const struct symbol_table *symbols,
					    struct symbol_table *stubs);

/* The same for one slot of the GOT. *name is NULL if no relocation names it. */
MUST_CHECK struct tacho_error *elf_name_slot(const struct elf_file *file,
					     const struct symbol_table *symbols, uint64_t slot,
					     const char **name);
