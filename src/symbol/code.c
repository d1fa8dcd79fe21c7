#include "symbol/code.h"

#include "base/file.h"
#include "object/demangle.h"
#include "object/elf_symbols.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"

#include <link.h>

#define KCORE "/proc/kcore"
#define FUNCTION_SIZE_LIMIT (16 * MIB)

/* A program's or loader's first instructions only prepare and make one or two calls. */
enum { ENTRY_CODE_SIZE = 64 };

struct tacho_error *object_code(struct object *object, uint64_t position, struct object_code *code)
{
	uint64_t address;

	*code = (struct object_code){0};
	TRY(object_enter(&object, position));
	const struct elf_file *file = object_layout(object);

	if (!file || !file->has_code || !object_address_of(object, position, &address))
		return NULL;
	struct bytes bytes = elf_file_bytes_at(file, address);

	*code = (struct object_code){
		.bytes = bytes.start,
		.size = bytes.size,
		.address = address,
		.machine = file->header.e_machine,
	};
	return NULL;
}

enum code_role object_code_role(const struct object *object, const struct object_code *code)
{
	const struct elf_file *file = object_layout(object);

	VEC_FOREACH(member, &object->members)
		if (*member && (*member)->image &&
		    (uintptr_t)code->bytes - (uintptr_t)(*member)->image->bytes <
			    (*member)->image->size)
			file = (*member)->image;
	uint64_t entry = file->header.e_entry;

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (elf_section_is_plt(&section) &&
		    code->address - section.header.sh_addr < section.header.sh_size)
			return CODE_PLT;
	return entry && code->address - entry < ENTRY_CODE_SIZE ? CODE_ENTRY_POINT : CODE_ORDINARY;
}

/* Where the running kernel shows the address, or -1. libelf cannot map this file. */
static off_t kcore_offset(int fd, const ElfW(Ehdr) * header, uint64_t address)
{
	ElfW(Phdr) segment;

	for (size_t i = 0; i < header->e_phnum; i++)
		if (read_fully(fd, &segment, sizeof(segment),
			       (off_t)(header->e_phoff + i * sizeof(segment))) == sizeof(segment) &&
		    segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return (off_t)(segment.p_offset + (address - segment.p_vaddr));
	return -1;
}

static struct tacho_error *read_code(struct object *object, int fd, off_t offset,
				     const struct symbol *function, uint16_t machine,
				     struct object_code *code)
{
	size_t size = MIN(function->size, FUNCTION_SIZE_LIMIT);
	uint8_t *bytes = arena_alloc(&object->arena, size);

	TRY_ALLOC(bytes);
	if (offset >= 0 && read_fully(fd, bytes, size, offset) == (ssize_t)size)
		*code = (struct object_code){.bytes = bytes,
					     .size = size,
					     .address = function->start,
					     .machine = machine};
	return NULL;
}

/* Only if the code is still where it was recorded, since its operands name addresses. */
static struct tacho_error *read_running_kernel(struct object *object, const struct symbol *function,
					       struct object_code *code)
{
	AUTO_CLOSE int fd = -1;
	const char *copy = object->symbolizer->options.kcore;
	bool in_place = copy;
	ElfW(Ehdr) header;

	TRY(error_unless_optional(file_open_regular(AT_FDCWD, copy ?: KCORE, &fd, NULL)));
	if (fd < 0 || read_fully(fd, &header, sizeof(header), 0) != sizeof(header))
		return NULL;
	TRY(copy ? NULL : kernel_is_in_place(object, &in_place));
	return in_place ? read_code(object, fd, kcore_offset(fd, &header, function->start),
				    function, header.e_machine, code)
			: NULL;
}

static struct tacho_error *read_jitdump(struct object *object, const struct symbol *function,
					struct object_code *code)
{
	AUTO_CLOSE int fd = -1;
	uint16_t machine;

	while (object->forked_from && !jit_has_announced(object->jit, function))
		object = object->forked_from;
	uint64_t offset = jit_code_offset(object->jit, function, &machine);

	if (offset)
		TRY(jit_open_file(object, STORE_JITDUMP, &fd));
	return fd < 0 ? NULL : read_code(object, fd, (off_t)offset, function, machine, code);
}

static struct tacho_error *explain_no_code(const struct object *object,
					   const struct symbol *function)
{
	struct tacho_error *error =
		error_new("the code of %s in %s is not at hand", function->name, object->key.path);

	if (object->key.kind == OBJECT_JIT)
		return error_hint(error, "a JIT map has only names; have the runtime write a "
					 "jitdump (node --perf-prof)");
	if (object->key.kind == OBJECT_KERNEL)
		return error_hint(error, "pass --vmlinux, or run as root where " KCORE
					 " exists, in the boot that was recorded");
	if (object->key.kind == OBJECT_MODULE)
		return error_hint(error, "run as root where " KCORE
					 " exists, in the boot that was recorded");
	return error_hint(error, "pass --symfs, or add the file that was recorded with 'tacho "
				 "buildid-cache --add FILE'");
}

struct tacho_error *object_function_code(struct object *object, const struct symbol *function,
					 struct object_code *code)
{
	enum object_kind kind = object->key.kind;

	TRY(object_code(object, function->start, code));
	code->size = MIN(code->size, function->size);
	if (!code->size && kind == OBJECT_JIT)
		TRY(read_jitdump(object, function, code));
	if (!code->size && (kind == OBJECT_KERNEL || kind == OBJECT_MODULE))
		TRY(read_running_kernel(object, function, code));
	return code->size ? NULL : explain_no_code(object, function);
}

struct tacho_error *object_import(struct object *object, uint64_t linked_address, const char **name)
{
	*name = NULL;
	TRY(object_need_symbols(object));
	if (object->image)
		TRY(elf_name_slot(object->image, &object->symbols, linked_address, name));
	if (*name && !object->symbolizer->options.keep_mangled)
		TRY_ALLOC(*name = demangle(&object->arena, *name));
	return NULL;
}
