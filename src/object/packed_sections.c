#include "object/packed_sections.h"

#include "base/deflate.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "base/text.h"

#include <zstd.h>

enum { PACKED_WITH_ZLIB = 1, PACKED_WITH_ZSTD = 2 };

/* The most that deflate can reach, and far above what zstd does with real debug information. */
#define PACKING_RATIO_LIMIT 1032

struct packed_section {
	struct elf_section section;
	Elf_Data *data;
	struct bytes from;
	void *bytes;
	size_t size;
	bool is_zstd, is_done;
};

struct section_unpacking {
	struct libdeflate library;
	VEC(struct packed_section) sections;
};

/* Leaves `bytes` NULL for a section that is left to libelf. */
static struct tacho_error *prepare(const struct elf_file *file, struct libdeflate *library,
				   struct packed_section *packed)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr header;

	if (!(packed->section.header.sh_flags & SHF_COMPRESSED) ||
	    !gelf_getchdr(packed->section.handle, &header))
		return NULL;
	packed->data = elf_getdata(packed->section.handle, NULL);
	packed->from = (struct bytes){.start = (const uint8_t *)packed->data->d_buf + header_size,
				      .size = packed->data->d_size - header_size};
	packed->is_zstd = header.ch_type == PACKED_WITH_ZSTD;
	if (!header.ch_size || header.ch_size / PACKING_RATIO_LIMIT > packed->from.size ||
	    !(packed->is_zstd || (header.ch_type == PACKED_WITH_ZLIB &&
				  deflate_load_library(library, header.ch_size))))
		return NULL;
	TRY_ALLOC(packed->bytes = malloc(header.ch_size));
	packed->size = header.ch_size;
	pages_prefer_huge(packed->bytes, packed->size);
	return NULL;
}

static struct tacho_error *unpack_section(void *context, size_t index)
{
	struct section_unpacking *all = context;
	struct packed_section *next = &all->sections.items[index];

	next->is_done = next->is_zstd ? ZSTD_decompress(next->bytes, next->size, next->from.start,
							next->from.size) == next->size
				      : inflate_exactly(&all->library, next->from.start,
							next->from.size, next->bytes, next->size);
	return NULL;
}

static void show_as_plain(struct elf_file *file, struct packed_section *packed)
{
	struct elf_section *section = &packed->section;

	packed->data->d_buf = file->unpacked.items[file->unpacked.count++] = TAKE(packed->bytes);
	packed->data->d_size = section->header.sh_size = packed->size;
	packed->data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section->handle, &section->header);
}

static void unpacking_free(struct section_unpacking *all)
{
	VEC_FOREACH(packed, &all->sections)
		free(packed->bytes);
	VEC_FREE(&all->sections);
}

struct tacho_error *unpack_debug_sections(struct elf_file *file)
{
	AUTO(unpacking_free) struct section_unpacking all = {0};

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
		struct packed_section packed = {.section = section};

		if (!text_starts_with(section.name, ".debug_"))
			continue;
		TRY(VEC_RESERVE(&all.sections, 1));
		TRY(prepare(file, &all.library, &packed));
		if (packed.bytes)
			all.sections.items[all.sections.count++] = packed;
	}
	TRY(VEC_RESERVE(&file->unpacked, all.sections.count));
	TRY(parallel_for(all.sections.count, unpack_section, &all));
	VEC_FOREACH(packed, &all.sections)
		if (packed->is_done)
			show_as_plain(file, packed);
	return NULL;
}
