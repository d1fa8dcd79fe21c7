/* An ELF file with DWARF, through the types, the location lists, the decoders and the data flow. */
#include "fuzz.h"

#include "debuginfo/cfi.h"
#include "debuginfo/types/access.h"

enum { ADDRESS_LIMIT = 2048 };

static void ask(const struct described_code *code, uint64_t address)
{
	AUTO_OUT struct out path = OUT_MEMORY;
	struct data_access access;

	if (!succeeds(data_access_find(code, address, NULL, &access)) || access.kind != DATA_TYPED)
		return;
	REQUIRE(access.field.type->kind != TYPE_ARRAY &&
		type_name(access.catalog, access.field.type));
	field_write(&access.field, access.width, &path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO(dwarf_info_destroy_p) struct dwarf_info *dwarf = calloc(1, sizeof(*dwarf));
	struct described_code code = {.dwarf = dwarf};

	REQUIRE(dwarf);
	if (!succeeds(elf_file_adopt(as_text(bytes, size), size, "input", &file)) ||
	    !elf_file_has_dwarf(file) || !file->has_code)
		return 0;
	code.file = dwarf->file = file;
	if (!succeeds(dwarf_info_load(dwarf)) || !dwarf->dwarf ||
	    !succeeds(cfi_create(file, &code.cfi)))
		return 0;
	/* Split files are not sought. */
	VEC_FOREACH(unit, &dwarf->units)
		unit->split_sought = true;
	VEC_FOREACH(segment, &file->segments)
		for (uint64_t at = 0; segment->is_code && at < MIN(segment->size, ADDRESS_LIMIT);
		     at++)
			ask(&code, segment->address + at);
	cfi_destroy(code.cfi);
	return 0;
}
