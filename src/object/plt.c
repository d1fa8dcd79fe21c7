/*
 * Linkers order and size PLT entries in different ways, so each entry is decoded: it jumps through
 * a slot of the GOT, and that slot's relocation names the target.
 */
#include "object/elf_symbols.h"

#include "base/hash.h"

#include <endian.h>
#include <string.h>

enum { STUB_SIZE_LIMIT = 24 };

struct stub {
	uint64_t address;
	struct bytes code; /* from the address to the end of the section */
	uint64_t got;      /* what position-independent i386 code counts from */
};

static uint32_t word_at(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

static bool starts_with(struct bytes code, size_t at, const char *prefix, size_t operand_size)
{
	return at + strlen(prefix) + operand_size <= code.size &&
	       memcmp(code.start + at, prefix, strlen(prefix)) == 0;
}

/* Each returns the length of the code up to the use of the slot, or 0 if this is no stub. */
static size_t decode_x86(const struct stub *stub, bool is_64, uint64_t *slot)
{
	size_t at = 0;

	if (starts_with(stub->code, at, "\xf3\x0f\x1e", 1)) /* endbr */
		at += 4;
	if (starts_with(stub->code, at, "\x41\xbb", 4)) /* mov $index, %r11d */
		at += 6;
	if (starts_with(stub->code, at, "\xf2", 0)) /* bnd */
		at += 1;
	uint64_t base;
	if (starts_with(stub->code, at, "\xff\x25", 4))
		base = is_64 ? stub->address + at + 6 : 0;
	else if (!is_64 && starts_with(stub->code, at, "\xff\xa3", 4))
		base = stub->got;
	else
		return 0;
	*slot = base + (uint64_t)(int32_t)word_at(stub->code.start + at + 2);
	return at + 6;
}

static size_t decode_arm64(const struct stub *stub, uint64_t *slot)
{
	size_t at = starts_with(stub->code, 0, "\x5f\x24\x03\xd5", 0) ? 4 : 0; /* bti c */

	if (at + 8 > stub->code.size)
		return 0;
	uint32_t adrp = word_at(stub->code.start + at), load = word_at(stub->code.start + at + 4);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	uint64_t sign = UINT64_C(1) << 20;

	*slot = (((stub->address + at) >> 12) + (pages ^ sign) - sign) * 4096 +
		(load >> 10 & 0xfff) * 8;
	return at + 8;
}

/* The stubs that are still to be named, by slot. */
struct unnamed_stubs {
	struct map by_slot;
	struct symbol_table found;
};

static void unnamed_stubs_free(struct unnamed_stubs *stubs)
{
	map_free(&stubs->by_slot);
	symbol_table_free(&stubs->found);
}

static struct tacho_error *find_stubs(const struct elf_file *file,
				      const struct elf_section *section, uint64_t got,
				      struct unnamed_stubs *stubs)
{
	bool is_arm = file->header.e_machine == EM_AARCH64;
	struct bytes code = elf_section_bytes(section);
	size_t step = is_arm ? 4 : 8;

	for (size_t at = 0; at < code.size;) {
		struct stub stub = {.address = section->header.sh_addr + at,
				    .code = {.start = code.start + at, .size = code.size - at},
				    .got = got};
		uint64_t slot = 0;
		size_t length =
			is_arm ? decode_arm64(&stub, &slot)
			       : decode_x86(&stub, file->header.e_machine == EM_X86_64, &slot);

		if (length) {
			TRY(map_put(&stubs->by_slot, slot, (uint32_t)stubs->found.entries.count));
			TRY(symbol_table_add(&stubs->found, NULL, stub.address,
					     MIN(stub.code.size, STUB_SIZE_LIMIT), 0));
		}
		at += length ? align_up(length, step) : step;
	}
	return NULL;
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation) != NULL;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
	return true;
}

static const char *target_name(const struct elf_file *file, const struct elf_section *section,
			       const GElf_Rela *relocation, const struct symbol_table *symbols)
{
	Elf_Scn *table = elf_getscn(file->elf, section->header.sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info)) {
		const struct symbol_entry *resolver =
			symbol_table_find(symbols, (uint64_t)relocation->r_addend);

		return resolver && resolver->start == (uint64_t)relocation->r_addend
			       ? resolver->name
			       : NULL;
	}
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

/* Goes backwards, since the relative relocations, which are most and of no use, come first. */
static size_t apply_relocations(const struct elf_file *file, const struct elf_section *section,
				const struct symbol_table *symbols, struct unnamed_stubs *stubs,
				size_t unnamed)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	size_t entry_size = data ? gelf_fsize(file->elf, data->d_type, 1, EV_CURRENT) : 0;
	GElf_Rela relocation;

	for (size_t i = entry_size ? data->d_size / entry_size : 0; unnamed && i-- > 0;) {
		const uint32_t *index = read_relocation(data, (int)i, &relocation)
						? map_find(&stubs->by_slot, relocation.r_offset)
						: NULL;

		if (!index)
			continue;
		stubs->found.entries.items[*index].name =
			target_name(file, section, &relocation, symbols);
		unnamed--;
	}
	return unnamed;
}

static void name_stubs(const struct elf_file *file, const struct symbol_table *symbols,
		       struct unnamed_stubs *stubs)
{
	static const char *const relocations[] = {".rela.plt", ".rel.plt", ".rela.iplt",
						  ".rela.dyn", ".rel.dyn"};
	size_t left = stubs->by_slot.count;
	struct elf_section section;

	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		if (elf_file_find_section(file, relocations[i], &section))
			left = apply_relocations(file, &section, symbols, stubs, left);
}

struct tacho_error *elf_name_slot(const struct elf_file *file, const struct symbol_table *symbols,
				  uint64_t slot, const char **name)
{
	AUTO(unnamed_stubs_free) struct unnamed_stubs one = {0};

	TRY(map_put(&one.by_slot, slot, 0));
	TRY(symbol_table_add(&one.found, NULL, 0, 0, 0));
	name_stubs(file, symbols, &one);
	*name = one.found.entries.items[0].name;
	return NULL;
}

struct tacho_error *elf_read_plt(const struct elf_file *file, const struct symbol_table *symbols,
				 struct symbol_table *stubs)
{
	AUTO(unnamed_stubs_free) struct unnamed_stubs unnamed = {0};
	uint16_t machine = file->header.e_machine;
	struct elf_section section;

	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return NULL;
	bool has_got = elf_file_find_section(file, ".got.plt", &section) ||
		       elf_file_find_section(file, ".got", &section);
	uint64_t got = has_got ? section.header.sh_addr : 0;

	for (section = (struct elf_section){0}; elf_file_next_section(file, &section);)
		if (elf_section_is_plt(&section))
			TRY(find_stubs(file, &section, got, &unnamed));
	name_stubs(file, symbols, &unnamed);
	/* First, so that each stub ends where the next starts, even if that one has no name. */
	symbol_table_finish(&unnamed.found, ALIAS_LAST);
	VEC_FOREACH(stub, &unnamed.found.entries)
		if (stub->name && *stub->name)
			TRY(symbol_table_add(stubs, stub->name, stub->start, stub->size,
					     MERIT_SIZED));
	symbol_table_finish(stubs, ALIAS_LAST);
	return NULL;
}
