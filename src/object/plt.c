/*
 * Linkers order and size PLT entries in different ways, so each entry is decoded: it jumps through
 * a slot of the GOT, and that slot's relocation names the target.
 */
#include "object/elf_symbols.h"

#include "arch/arch.h"
#include "base/hash.h"
#include "object/elf_dynamic.h"

enum { STUB_SIZE_LIMIT = 24, USUAL_STUB_SIZE = 16 };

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

static struct tacho_error *find_stubs(const struct elf_file *file, struct bytes code,
				      uint64_t address, uint64_t got, struct unnamed_stubs *stubs)
{
	const struct arch *arch = arch_of_machine(file->header.e_machine);

	for (size_t at = 0; at < code.size;) {
		struct plt_stub stub = {.address = address + at,
					.code = code.start + at,
					.room = code.size - at,
					.got = got};
		uint64_t slot = 0;
		size_t length = arch->decode_stub(&stub, &slot);

		if (length) {
			TRY(map_put(&stubs->by_slot, slot, (uint32_t)stubs->found.entries.count));
			TRY(symbol_table_add(&stubs->found, NULL, stub.address,
					     MIN(stub.room, STUB_SIZE_LIMIT), 0));
		}
		at += align_up(MAX(length, 1), arch->stub_alignment);
	}
	return NULL;
}

struct relocation_table {
	Elf_Data *entries, *symbols;
	struct bytes names;
};

static const char *target_name(const struct elf_file *file, const struct relocation_table *table,
			       const GElf_Rela *relocation, const struct symbol_table *symbols)
{
	uint64_t target = (uint64_t)relocation->r_addend;
	GElf_Sym symbol;

	if (GELF_R_SYM(relocation->r_info))
		return gelf_getsym(table->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol)
			       ? string_at(table->names, symbol.st_name)
			       : NULL;
	if (table->entries->d_type == ELF_T_REL) {
		struct byte_scanner slot =
			elf_file_scanner(file, elf_file_bytes_at(file, relocation->r_offset));

		target = scan_fixed(&slot, elf_file_word_size(file));
	}
	const struct symbol_entry *resolver = symbol_table_find(symbols, target);

	return resolver && resolver->start == target ? resolver->name : NULL;
}

/* Goes backwards, since the relative relocations, which are most and of no use, come first. */
static size_t apply_relocations(const struct elf_file *file, const struct relocation_table *table,
				const struct symbol_table *symbols, struct unnamed_stubs *stubs,
				size_t unnamed)
{
	Elf_Data *data = table->entries;
	size_t entry_size = data ? gelf_fsize(file->elf, data->d_type, 1, EV_CURRENT) : 0;
	GElf_Rela relocation;

	for (size_t i = entry_size ? data->d_size / entry_size : 0; unnamed && i-- > 0;) {
		const uint32_t *index = elf_relocation_at(data, i, &relocation)
						? map_find(&stubs->by_slot, relocation.r_offset)
						: NULL;

		if (!index)
			continue;
		stubs->found.entries.items[*index].name =
			target_name(file, table, &relocation, symbols);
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

	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++) {
		if (!elf_file_find_section(file, relocations[i], &section))
			continue;
		Elf_Scn *linked = elf_getscn(file->elf, section.header.sh_link);
		struct relocation_table table = {.entries = elf_getdata(section.handle, NULL),
						 .symbols = elf_getdata(linked, NULL),
						 .names = elf_linked_names(file, linked)};

		left = apply_relocations(file, &table, symbols, stubs, left);
	}
}

/*
 * Nothing says where the PLT lies, so all code is searched. Only stubs jump through the slots of
 * the PLT's own relocations.
 */
static struct tacho_error *read_without_sections(const struct elf_file *file,
						 const struct symbol_table *symbols,
						 struct unnamed_stubs *stubs)
{
	struct elf_dynamic dynamic;

	TRY(elf_read_dynamic(file, &dynamic));
	VEC_FOREACH(segment, &file->segments)
		if (segment->is_code && dynamic.plt_relocations)
			TRY(find_stubs(file, elf_file_bytes_at(file, segment->address),
				       segment->address, dynamic.got, stubs));
	VEC_FOREACH(stub, &stubs->found.entries)
		stub->size = MIN(stub->size, USUAL_STUB_SIZE);
	apply_relocations(file,
			  &(struct relocation_table){.entries = dynamic.plt_relocations,
						     .symbols = dynamic.symbols,
						     .names = dynamic.names},
			  symbols, stubs, stubs->by_slot.count);
	return NULL;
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
	struct elf_section section;

	if (!arch_of_machine(file->header.e_machine)->decode_stub)
		return NULL;
	bool has_got = elf_file_find_section(file, ".got.plt", &section) ||
		       elf_file_find_section(file, ".got", &section);
	uint64_t got = has_got ? section.header.sh_addr : 0;

	for (section = (struct elf_section){0}; elf_file_next_section(file, &section);)
		if (elf_section_is_plt(&section))
			TRY(find_stubs(file, elf_section_bytes(&section), section.header.sh_addr,
				       got, &unnamed));
	name_stubs(file, symbols, &unnamed);
	if (!elf_file_next_section(file, &(struct elf_section){0}))
		TRY(read_without_sections(file, symbols, &unnamed));
	/* First, so that each stub ends where the next starts, even if that one has no name. */
	symbol_table_finish(&unnamed.found, ALIAS_LAST);
	VEC_FOREACH(stub, &unnamed.found.entries)
		if (stub->name && *stub->name)
			TRY(symbol_table_add(stubs, stub->name, stub->start, stub->size,
					     MERIT_SIZED));
	symbol_table_finish(stubs, ALIAS_LAST);
	return NULL;
}
