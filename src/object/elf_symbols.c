#include "object/elf_symbols.h"

#include "arch/arch.h"
#include "base/text.h"

/* Where a section lies. One whose symbols are of no use is empty. */
struct placement {
	uint64_t start, end;
	bool is_code;
};

typedef VEC(struct placement) placement_vec;

static struct tacho_error *place_sections(const struct elf_file *file, placement_vec *placements)
{
	uint64_t module_size = 0;
	bool layout_known = true;

	TRY(VEC_PUSH(placements, (struct placement){0}));
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
		const GElf_Shdr *header = &section.header;
		bool is_code = header->sh_flags & SHF_EXECINSTR;
		bool used = header->sh_flags & SHF_ALLOC && !(header->sh_flags & SHF_TLS);
		uint64_t start = header->sh_addr;

		if (file->header.e_type == ET_REL) {
			/* The kernel sizes these itself, so what follows them could be anywhere. */
			if (text_equal(section.name, ".plt") ||
			    text_equal(section.name, ".text.ftrace_trampoline"))
				layout_known = false;
			used &= is_code && layout_known && !text_starts_with(section.name, ".init");
			start = align_up(module_size, MAX(header->sh_addralign, 1));
			if (used)
				module_size = start + header->sh_size;
		}
		TRY(VEC_PUSH(placements,
			     (struct placement){.start = start,
						.end = used ? start + header->sh_size : start,
						.is_code = is_code}));
	}
	return NULL;
}

static unsigned merit_of(const GElf_Sym *symbol)
{
	return (symbol->st_size ? MERIT_SIZED : 0) |
	       (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE ? MERIT_TYPED : 0) |
	       (GELF_ST_BIND(symbol->st_info) != STB_WEAK ? MERIT_NOT_WEAK : 0) |
	       (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? MERIT_GLOBAL : 0);
}

static bool is_wanted(const GElf_Sym *symbol, const char *name, const struct placement *section)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return true;
	case STT_OBJECT:
		return symbol->st_size > 0;
	case STT_NOTYPE:
		/* Not Arm's and RISC-V's marks for code and data, nor an annotation's. */
		return section->is_code && name[0] != '$' && name[0] != '.';
	default:
		return false;
	}
}

static struct tacho_error *read_section(const struct elf_file *file,
					const struct elf_section *section,
					const placement_vec *placements, struct symbol_table *table)
{
	Elf_Data *symbols = elf_getdata(section->handle, NULL);
	const Elf_Data *names = elf_getdata(elf_getscn(file->elf, section->header.sh_link), NULL);
	GElf_Sym symbol;

	if (!symbols || !names || !names->d_buf || !names->d_size ||
	    ((const char *)names->d_buf)[names->d_size - 1] != '\0')
		return NULL;
	uint64_t mode_bits = arch_of_machine(file->header.e_machine)->function_mode_bits;

	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx >= MIN(placements->count, SHN_LORESERVE) || !symbol.st_name ||
		    symbol.st_name >= names->d_size)
			continue;
		const struct placement *place = &placements->items[symbol.st_shndx];
		const char *name = (const char *)names->d_buf + symbol.st_name;
		uint64_t start =
			symbol.st_value + (file->header.e_type == ET_REL ? place->start : 0);

		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			start &= ~mode_bits;
		if (start < place->start || start >= place->end || !is_wanted(&symbol, name, place))
			continue;
		TRY(symbol_table_add(table, name, start,
				     symbol.st_size ? symbol.st_size : place->end - start,
				     merit_of(&symbol)));
	}
	return NULL;
}

struct tacho_error *elf_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
	static const char *const sections[] = {".symtab", ".dynsym"};
	AUTO_VEC placement_vec placements = {0};
	struct elf_section section;

	TRY(place_sections(file, &placements));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (elf_file_find_section(file, sections[i], &section))
			TRY(read_section(file, &section, &placements, table));
	return NULL;
}
