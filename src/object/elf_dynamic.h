/* What the dynamic loader reads, which is there even in a file without section headers. */
#pragma once

#include "object/elf_file.h"

/* Each is NULL, empty or 0 if the file lacks it. They live as long as the file. */
struct elf_dynamic {
	Elf_Data *symbols, *plt_relocations, *relocations;
	struct bytes names;
	uint64_t got;
};

MUST_CHECK struct tacho_error *elf_read_dynamic(const struct elf_file *file,
						struct elf_dynamic *dynamic);

/* False past the last one. `data` may be NULL. One without an addend gets 0. */
bool elf_relocation_at(Elf_Data *data, size_t index, GElf_Rela *relocation);
