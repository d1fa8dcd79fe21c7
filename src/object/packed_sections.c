#include "object/packed_sections.h"

#include "base/deflate.h"
#include "base/text.h"

#include <zstd.h>

enum { PACKED_WITH_ZLIB = 1, PACKED_WITH_ZSTD = 2 };

/* The most that deflate can reach, and far above what zstd does with real debug information. */
#define PACKING_RATIO_LIMIT 1032

/* Leaves the section to libelf if it is damaged, or too small to be worth loading libdeflate. */
static struct tacho_error *unpack_section(struct elf_file *file, struct elf_section *section,
					  struct libdeflate *library)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr header;

	if (!(section->header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section->handle, &header))
		return NULL;
	Elf_Data *data = elf_getdata(section->handle, NULL);
	const uint8_t *packed = (const uint8_t *)data->d_buf + header_size;
	size_t packed_size = data->d_size - header_size, size = header.ch_size;
	bool is_zstd = header.ch_type == PACKED_WITH_ZSTD;

	if (!size || size / PACKING_RATIO_LIMIT > packed_size ||
	    !(is_zstd ||
	      (header.ch_type == PACKED_WITH_ZLIB && deflate_load_library(library, size))))
		return NULL;
	AUTO_FREE void *bytes = malloc(size);

	TRY_ALLOC(bytes);
	if (is_zstd ? ZSTD_decompress(bytes, size, packed, packed_size) != size
		    : !inflate_exactly(library, packed, packed_size, bytes, size))
		return NULL;
	TRY(VEC_PUSH(&file->unpacked, bytes));
	data->d_buf = TAKE(bytes);
	data->d_size = section->header.sh_size = size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section->handle, &section->header);
	return NULL;
}

struct tacho_error *unpack_debug_sections(struct elf_file *file)
{
	struct libdeflate library = {0};

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (text_starts_with(section.name, ".debug_"))
			TRY(unpack_section(file, &section, &library));
	return NULL;
}

struct tacho_error *unpack_debug_section(struct elf_file *file, struct elf_section *section)
{
	return unpack_section(file, section, &(struct libdeflate){0});
}
