/*
 * An ELF file in memory: its identity, its sections and where its bytes are loaded. A zip file from
 * which a process can map libraries is one too, with members in place of all that.
 */
#pragma once

#include "base/build_id.h"
#include "object/zip.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_segment {
	uint64_t address, offset, size;
	uint64_t memory_size; /* with .bss */
	bool is_code, is_writable;
};

struct elf_file {
	Elf *elf; /* NULL for a zip file */
	zip_member_vec members;
	GElf_Ehdr header;
	char *path;
	struct stat status; /* zero for bytes that came from no file */
	struct build_id build_id;
	VEC(struct elf_segment) segments;
	bool has_code; /* false for a separate debug file */
	uint8_t *bytes;
	size_t size;
	bool mapped, borrowed;
	VEC(void *) unpacked; /* what libelf was given in place of packed sections */
};

/* `path` is for messages. The descriptor stays the caller's, and may be closed at once. */
MUST_CHECK struct tacho_error *elf_file_map(int fd, const char *path, struct elf_file **file);
/* Also takes a module packed with xz, zstd or gzip, and Android's "app.apk!/lib/libx.so". */
MUST_CHECK struct tacho_error *elf_file_open(const char *path, struct elf_file **file);
/* Takes over memory from malloc, even if it fails. */
MUST_CHECK struct tacho_error *elf_file_adopt(void *bytes, size_t size, const char *name,
					      struct elf_file **file);
/* The zip file must outlive it. */
MUST_CHECK struct tacho_error *elf_file_open_member(const struct elf_file *zip,
						    const struct zip_member *member,
						    struct elf_file **file);
/* As error_unless_optional, but it also passes on that a file was too large to map. */
MUST_CHECK struct tacho_error *elf_error_unless_absent(struct tacho_error *error);
void elf_file_close(struct elf_file *file);
DEFINE_AUTO(struct elf_file, elf_file_close)

/* Steps through the sections, starting from NULL. */
struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
/* Only finds a section that has contents. The file may be NULL. */
bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section);
bool elf_file_has_section(const struct elf_file *file, const char *name);
/* Takes its name away, so that libdw passes it by. */
void elf_section_hide(struct elf_section *section);
bool elf_section_is_plt(const struct elf_section *section);
bool elf_file_has_dwarf(const struct elf_file *file);
/* Uncompressed, and empty if the section is missing or damaged. */
struct bytes elf_section_bytes(const struct elf_section *section);
struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name);

/* From a file offset to a linked address. False outside every loaded segment. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* From a linked address to the end of its segment; empty outside every segment. */
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);

static inline size_t elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

/* Reads in the file's byte order. */
static inline struct byte_scanner elf_file_scanner(const struct elf_file *file, struct bytes bytes)
{
	return (struct byte_scanner){.bytes = bytes,
				     .big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB};
}

/* Finds the build ID among ELF notes. Its size is 0 if there is none. */
struct build_id build_id_in_notes(const void *notes, size_t size, size_t alignment, bool swapped);
