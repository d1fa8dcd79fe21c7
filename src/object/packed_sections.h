/* Unpacks SHF_COMPRESSED sections: zlib's faster than libelf, and zstd's, which old ones lack. */
#pragma once

#include "object/elf_file.h"

/* From then on libelf shows them as plain sections. One that is damaged stays as it is. */
MUST_CHECK struct tacho_error *unpack_debug_sections(struct elf_file *file);
MUST_CHECK struct tacho_error *unpack_debug_section(struct elf_file *file,
						    struct elf_section *section);
