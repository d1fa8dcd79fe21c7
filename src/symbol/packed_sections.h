/* Unpacks SHF_COMPRESSED sections: zlib's faster than libelf, and zstd's, which old ones lack. */
#pragma once

#include "symbol/elf_file.h"

/* From then on libelf shows it as a plain section. One that is damaged stays as it is. */
MUST_CHECK struct tacho_error *section_unpack(struct elf_file *file, struct elf_section *section);
