#include "object/elf_symbols.h"

#include "arch/arch.h"
#include "base/text.h"
#include "object/elf_dynamic.h"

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

/* Without sections, a symbol's segment says the same. */
static struct placement placement_of(const struct elf_file *file, const placement_vec *placements,
				     const GElf_Sym *symbol)
{
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return (struct placement){0};
	if (placements)
		return symbol->st_shndx < placements->count ? placements->items[symbol->st_shndx]
							    : (struct placement){0};
	VEC_FOREACH(segment, &file->segments)
		if (symbol->st_size && symbol->st_value - segment->address < segment->memory_size)
			return (struct placement){.start = segment->address,
						  .end = segment->address + segment->memory_size,
						  .is_code = segment->is_code};
	return (struct placement){0};
}

static struct tacho_error *read_table(const struct elf_file *file, Elf_Data *symbols,
				      struct bytes names, const placement_vec *placements,
				      struct symbol_table *table)
{
	GElf_Sym symbol;

	if (!symbols || !names.size || names.start[names.size - 1] != '\0')
		return NULL;
	uint64_t mode_bits = arch_of_machine(file->header.e_machine)->function_mode_bits;

	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		if (!symbol.st_name || symbol.st_name >= names.size)
			continue;
		struct placement place = placement_of(file, placements, &symbol);
		const char *name = (const char *)names.start + symbol.st_name;
		uint64_t start =
			symbol.st_value + (file->header.e_type == ET_REL ? place.start : 0);

		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			start &= ~mode_bits;
		if (start < place.start || start >= place.end || !is_wanted(&symbol, name, &place))
			continue;
		TRY(symbol_table_add(table, name, start,
				     symbol.st_size ? symbol.st_size : place.end - start,
				     merit_of(&symbol)));
	}
	return NULL;
}

struct bytes elf_linked_names(const struct elf_file *file, Elf_Scn *symbols)
{
	GElf_Shdr header;
	const Elf_Data *names = gelf_getshdr(symbols, &header)
					? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL)
					: NULL;

	return names && names->d_buf ? (struct bytes){.start = names->d_buf, .size = names->d_size}
				     : (struct bytes){0};
}

struct tacho_error *elf_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
	static const char *const sections[] = {".symtab", ".dynsym"};
	AUTO_VEC placement_vec placements = {0};
	struct elf_section section;
	struct elf_dynamic dynamic;

	TRY(place_sections(file, &placements));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (elf_file_find_section(file, sections[i], &section))
			TRY(read_table(file, elf_getdata(section.handle, NULL),
				       elf_linked_names(file, section.handle), &placements, table));
	if (!file || elf_file_has_section(file, ".dynsym"))
		return NULL;
	TRY(elf_read_dynamic(file, &dynamic));
	return read_table(file, dynamic.symbols, dynamic.names, NULL, table);
}
