/* The USDT markers that <sys/sdt.h> leaves in an ELF file's notes. */
#pragma once

#include "object/elf_file.h"

/* The texts point into the file. */
struct sdt_note {
	const char *provider, *name;
	const char *arguments;       /* the assembler's operands, as "-4@%edi 8@16(%rsp)" */
	uint64_t address, semaphore; /* linked; the second is 0 if there is none */
};

typedef VEC(struct sdt_note) sdt_note_vec;

/* Appends one for each place. What is damaged is left out. */
MUST_CHECK struct tacho_error *elf_read_sdt_notes(const struct elf_file *file, sdt_note_vec *notes);
