#include "symbol/code.h"

#include "symbol/object.h"

/* A program's or loader's first instructions only prepare and make one or two calls. */
enum { ENTRY_CODE_SIZE = 64 };

struct tacho_error *object_code(struct object *object, uint64_t position, struct object_code *code)
{
	uint64_t address;

	*code = (struct object_code){0};
	TRY(object_need_image(object));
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
	uint64_t entry = file->header.e_entry;

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (elf_section_is_plt(&section) &&
		    code->address - section.header.sh_addr < section.header.sh_size)
			return CODE_PLT;
	return entry && code->address - entry < ENTRY_CODE_SIZE ? CODE_ENTRY_POINT : CODE_ORDINARY;
}
