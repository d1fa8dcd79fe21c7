#include "symbol/packed_sections.h"

#include "base/dynamic.h"

#include <libdeflate.h>
#include <zstd.h>

enum { PACKED_WITH_ZLIB = 1, PACKED_WITH_ZSTD = 2 };

/* The most that deflate can reach, and far above what zstd does with real debug information. */
#define PACKING_RATIO_LIMIT 1032
/* Below this, loading libdeflate takes longer than it saves. */
#define WORTH_LIBDEFLATE (64 * KIB)

struct libdeflate {
	DYNAMIC_POINTER(libdeflate_alloc_decompressor);
	DYNAMIC_POINTER(libdeflate_zlib_decompress);
	DYNAMIC_POINTER(libdeflate_free_decompressor);
};

static bool load_libdeflate(struct libdeflate *library)
{
	static const struct dynamic_function functions[] = {
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_alloc_decompressor),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_zlib_decompress),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_free_decompressor),
		{0},
	};
	struct tacho_error *error =
		dynamic_load("libdeflate.so.0", "libdeflate0", functions, library);
	bool loaded = !error;

	tacho_error_free(error);
	return loaded;
}

static bool inflate_exactly(const struct libdeflate *library, struct bytes packed, void *bytes,
			    size_t size)
{
	struct libdeflate_decompressor *decompressor = library->libdeflate_alloc_decompressor();
	bool done = decompressor &&
		    library->libdeflate_zlib_decompress(decompressor, packed.start, packed.size,
							bytes, size, NULL) == LIBDEFLATE_SUCCESS;

	library->libdeflate_free_decompressor(decompressor);
	return done;
}

struct tacho_error *section_unpack(struct elf_file *file, struct elf_section *section)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	struct libdeflate library = {0};
	GElf_Chdr header;

	if (!(section->header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section->handle, &header))
		return NULL;
	Elf_Data *data = elf_getdata(section->handle, NULL);
	struct bytes packed = {(const uint8_t *)data->d_buf + header_size,
			       data->d_size - header_size};
	bool is_zstd = header.ch_type == PACKED_WITH_ZSTD;

	/* libelf unpacks what is left alone here. */
	if (!header.ch_size || header.ch_size / PACKING_RATIO_LIMIT > packed.size ||
	    !(is_zstd || (header.ch_type == PACKED_WITH_ZLIB &&
			  header.ch_size >= WORTH_LIBDEFLATE && load_libdeflate(&library))))
		return NULL;
	TRY(VEC_RESERVE(&file->unpacked, 1));
	AUTO_FREE void *bytes = malloc(header.ch_size);

	TRY_ALLOC(bytes);
	if (is_zstd ? ZSTD_decompress(bytes, header.ch_size, packed.start, packed.size) !=
			      header.ch_size
		    : !inflate_exactly(&library, packed, bytes, header.ch_size))
		return NULL;
	data->d_buf = file->unpacked.items[file->unpacked.count++] = TAKE(bytes);
	data->d_size = section->header.sh_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section->handle, &section->header);
	return NULL;
}
