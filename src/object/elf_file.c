#include "object/elf_file.h"

#include "base/file.h"
#include "base/text.h"
#include "object/unpack.h"

#include <byteswap.h>
#include <errno.h>
#include <sys/mman.h>

#define MEMBER_MARK "!/"
#define NATIVE_ELF_DATA (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

struct build_id build_id_in_notes(const void *notes, size_t size, size_t alignment, bool swapped)
{
	const char *bytes = notes;
	Elf32_Nhdr header;

	alignment = alignment == 8 ? 8 : 4;
	for (uint64_t at = 0; at + sizeof(header) <= size;) {
		memcpy(&header, bytes + at, sizeof(header));
		if (swapped)
			header = (Elf32_Nhdr){bswap_32(header.n_namesz), bswap_32(header.n_descsz),
					      bswap_32(header.n_type)};
		uint64_t name = at + sizeof(header);
		uint64_t value = align_up(name + header.n_namesz, alignment);

		if (value + header.n_descsz > size)
			break;
		if (header.n_type == NT_GNU_BUILD_ID && header.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return build_id_from(bytes + value, header.n_descsz);
		at = align_up(value + header.n_descsz, alignment);
	}
	return (struct build_id){0};
}

static void read_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	if (!file->build_id.size && offset <= file->size && size <= file->size - offset)
		file->build_id =
			build_id_in_notes(file->bytes + offset, size, alignment,
					  file->header.e_ident[EI_DATA] != NATIVE_ELF_DATA);
}

/*
 * A separate debug file keeps its segments' addresses and sizes but not their offsets. Linkers put
 * each segment at the first free offset that is congruent to its address.
 */
static struct elf_segment original_segment(const GElf_Phdr *header, uint64_t first_free)
{
	uint64_t alignment = MAX(header->p_align, 1);

	return (struct elf_segment){
		.address = header->p_vaddr,
		.offset = first_free + (header->p_vaddr - first_free) % alignment,
		.size = header->p_memsz,
		.memory_size = header->p_memsz,
	};
}

static struct tacho_error *read_segments(struct elf_file *file)
{
	uint64_t first_free = 0;
	GElf_Phdr header;

	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_NOTE && file->has_code)
			read_notes(file, header.p_offset, header.p_filesz, header.p_align);
		if (header.p_type != PT_LOAD)
			continue;
		struct elf_segment segment = {.address = header.p_vaddr,
					      .offset = header.p_offset,
					      .size = header.p_filesz,
					      .memory_size = header.p_memsz};

		if (!file->has_code)
			segment = original_segment(&header, first_free);
		segment.is_code = header.p_flags & PF_X;
		segment.is_writable = header.p_flags & PF_W;
		first_free = segment.offset + segment.size;
		TRY(VEC_PUSH(&file->segments, segment));
	}
	return NULL;
}

static struct tacho_error *parse(struct elf_file *file, const char *path)
{
	TRY_ALLOC(file->path = strdup(path));
	struct bytes all = {.start = file->bytes, .size = file->size};

	if (is_zip(all)) {
		TRY(zip_list_libraries(all, &file->members));
		return file->members.count ? NULL : error_new("%s is not an ELF file", path);
	}
	elf_version(EV_CURRENT);
	errno = 0;
	file->elf = elf_memory((char *)file->bytes, file->size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return errno == ENOMEM ? error_no_memory()
				       : error_new("%s is not an ELF file", path);
	file->has_code = true;
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
		const GElf_Shdr *header = &section.header;

		if (header->sh_type == SHT_NOTE)
			read_notes(file, header->sh_offset, header->sh_size, header->sh_addralign);
		if (header->sh_type == SHT_NOBITS && text_equal(section.name, ".text"))
			file->has_code = false;
	}
	return read_segments(file);
}

struct tacho_error *elf_file_map(int fd, const char *path, struct elf_file **file)
{
	AUTO(elf_file_close_p) struct elf_file *made = calloc(1, sizeof(*made));
	uint8_t head[EI_NIDENT];

	TRY_ALLOC(made);
	if (fstat(fd, &made->status) < 0)
		return error_from_errno(errno, "cannot read %s", path);
	if (read_fully(fd, head, sizeof(head), 0) != sizeof(head) ||
	    (memcmp(head, ELFMAG, SELFMAG) != 0 &&
	     !is_zip((struct bytes){.start = head, .size = sizeof(head)})))
		return error_new("%s is not an ELF file", path);
	made->size = (size_t)made->status.st_size;
	/* Writable, since libelf updates section headers in place. */
	void *bytes =
		mmap(NULL, made->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (bytes == MAP_FAILED && errno == ENOMEM)
		return error_hint(error_from_errno(errno, "cannot map the %zu MiB of %s",
						   made->size / MIB + 1, path),
				  "raise the limit on memory ('ulimit -v')");
	if (bytes == MAP_FAILED)
		return error_from_errno(errno, "cannot read %s", path);
	made->bytes = bytes;
	made->mapped = true;
	TRY(parse(made, path));
	*file = TAKE(made);
	return NULL;
}

struct tacho_error *elf_file_adopt(void *bytes, size_t size, const char *name,
				   struct elf_file **file)
{
	AUTO_FREE void *owned = bytes;
	AUTO(elf_file_close_p) struct elf_file *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->bytes = TAKE(owned);
	made->size = size;
	TRY(parse(made, name));
	*file = TAKE(made);
	return NULL;
}

struct tacho_error *elf_file_open_member(const struct elf_file *zip,
					 const struct zip_member *member, struct elf_file **file)
{
	AUTO(elf_file_close_p) struct elf_file *made = calloc(1, sizeof(*made));
	AUTO_FREE char *path =
		text_format("%s" MEMBER_MARK "%.*s", zip->path, (int)member->name.size,
			    (const char *)member->name.start);

	TRY_ALLOC(made && path);
	made->bytes = zip->bytes + member->offset;
	made->size = member->size;
	made->borrowed = true;
	TRY(parse(made, path));
	*file = TAKE(made);
	return NULL;
}

static struct tacho_error *copy_member(const char *path, const char *mark, struct elf_file **file)
{
	AUTO(elf_file_close_p) struct elf_file *zip = NULL;
	AUTO_FREE char *zip_path = strndup(path, (size_t)(mark - path));
	AUTO_CLOSE int fd = -1;
	const char *name = mark + strlen(MEMBER_MARK);

	TRY_ALLOC(zip_path);
	TRY(file_open_regular(AT_FDCWD, zip_path, &fd, NULL));
	TRY(elf_file_map(fd, zip_path, &zip));
	VEC_FOREACH(member, &zip->members) {
		if (member->name.size != strlen(name) ||
		    memcmp(member->name.start, name, member->name.size) != 0)
			continue;
		void *bytes = malloc(member->size);

		TRY_ALLOC(bytes);
		TRY(elf_file_adopt(memcpy(bytes, zip->bytes + member->offset, member->size),
				   member->size, path, file));
		(*file)->status = zip->status;
		return NULL;
	}
	return error_from_errno(ENOENT, "cannot open %s", path);
}

struct tacho_error *elf_error_unless_absent(struct tacho_error *error)
{
	return error && tacho_error_errno(error) == ENOMEM ? error : error_unless_optional(error);
}

struct tacho_error *elf_file_open(const char *path, struct elf_file **file)
{
	AUTO_CLOSE int fd = -1;
	AUTO_FREE char *packed = NULL;
	uint8_t magic[8] = {0};
	size_t packed_size, size;
	void *bytes;
	const char *mark = strstr(path, MEMBER_MARK);

	if (mark && access(path, F_OK) < 0)
		return copy_member(path, mark, file);
	TRY(file_open_regular(AT_FDCWD, path, &fd, NULL));
	if (read_fully(fd, magic, sizeof(magic), 0) < 0 || !is_packed(magic, sizeof(magic)))
		return elf_file_map(fd, path, file);
	TRY(file_read_all(fd, path, UNPACKED_LIMIT, &packed, &packed_size));
	TRY(unpack(packed, packed_size, path, &bytes, &size));
	return elf_file_adopt(bytes, size, path, file);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->mapped)
		munmap(file->bytes, file->size);
	else if (!file->borrowed)
		free(file->bytes);
	VEC_FOREACH(bytes, &file->unpacked)
		free(*bytes);
	VEC_FREE(&file->unpacked);
	VEC_FREE(&file->segments);
	VEC_FREE(&file->members);
	free(file->path);
	free(file);
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	if (!file || elf_getshdrstrndx(file->elf, &names) != 0)
		return false;
	section->handle = elf_nextscn(file->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section)
{
	for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
		if (section->header.sh_type != SHT_NOBITS && text_equal(section->name, name))
			return true;
	return false;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return elf_file_find_section(file, name, &section);
}

void elf_section_hide(struct elf_section *section)
{
	/* The end of its name, since a file chooses what lies at any other place. */
	section->header.sh_name += (GElf_Word)strlen(section->name);
	section->name = "";
	gelf_update_shdr(section->handle, &section->header);
}

bool elf_section_is_plt(const struct elf_section *section)
{
	return text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt");
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_has_section(file, ".debug_info") ||
	       elf_file_has_section(file, ".zdebug_info");
}

struct bytes elf_section_bytes(const struct elf_section *section)
{
	if (section->header.sh_flags & SHF_COMPRESSED && elf_compress(section->handle, 0, 0) < 0)
		return (struct bytes){0};
	const Elf_Data *data = elf_getdata(section->handle, NULL);

	return data && data->d_buf ? (struct bytes){.start = data->d_buf, .size = data->d_size}
				   : (struct bytes){0};
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return elf_file_find_section(file, name, &section) ? elf_section_bytes(&section)
							   : (struct bytes){0};
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	VEC_FOREACH(segment, &file->segments)
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	return false;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	VEC_FOREACH(segment, &file->segments) {
		uint64_t inside = address - segment->address, offset = segment->offset + inside;

		if (inside < segment->size && offset < file->size)
			return (struct bytes){
				.start = file->bytes + offset,
				.size = MIN(segment->size - inside, file->size - offset)};
	}
	return (struct bytes){0};
}
