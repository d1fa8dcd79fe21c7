#include "object/identity.h"

#include "base/file.h"
#include "object/elf_file.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

struct tacho_error *build_id_of_file(const char *path, struct build_id *id)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;

	TRY(elf_error_unless_absent(elf_file_open(path, &file)));
	*id = file ? file->build_id : (struct build_id){0};
	return NULL;
}

static struct build_id read_note_file(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char notes[4096];
	ssize_t size = fd < 0 ? -1 : read_fully(fd, notes, sizeof(notes), -1);

	return build_id_in_notes(notes, (size_t)MAX(size, 0), 4, false);
}

struct build_id build_id_of_kernel(void)
{
	return read_note_file("/sys/kernel/notes");
}

struct build_id build_id_of_module(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	return read_note_file(path);
}

const void *running_vdso(size_t *size)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

struct build_id build_id_of_vdso(void)
{
	size_t size;
	const ElfW(Ehdr) *header = running_vdso(&size);
	const char *image = (const char *)header;
	struct build_id id = {0};

	for (size_t i = 0; header && i < header->e_phnum && !id.size; i++) {
		const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(image + header->e_phoff) + i;

		if (segment->p_type == PT_NOTE)
			id = build_id_in_notes(image + segment->p_offset, segment->p_filesz,
					       segment->p_align, false);
	}
	return id;
}
