#include "object/elf_dynamic.h"

#include <errno.h>
#include <limits.h>

struct dynamic_tags {
	uint64_t values[DT_JMPREL + 1], gnu_hash;
};

static struct dynamic_tags read_tags(const struct elf_file *file)
{
	struct dynamic_tags tags = {0};
	GElf_Phdr segment = {0};

	for (int i = 0; segment.p_type != PT_DYNAMIC; i++)
		if (!gelf_getphdr(file->elf, i, &segment))
			return tags;
	struct byte_scanner scanner =
		elf_file_scanner(file, elf_file_bytes_at(file, segment.p_vaddr));

	for (uint64_t tag; (tag = scan_fixed(&scanner, elf_file_word_size(file))) != DT_NULL;) {
		uint64_t value = scan_fixed(&scanner, elf_file_word_size(file));

		if (tag < ARRAY_SIZE(tags.values))
			tags.values[tag] = value;
		else if (tag == DT_GNU_HASH)
			tags.gnu_hash = value;
	}
	return tags;
}

/* No tag gives the count, but the last chain of the hash table ends at the last symbol. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t address)
{
	struct byte_scanner table = elf_file_scanner(file, elf_file_bytes_at(file, address));
	uint64_t buckets = scan_fixed(&table, 4), unhashed = scan_fixed(&table, 4), last = 0;
	uint64_t filter_words = scan_fixed(&table, 4);

	table.at += 4 + filter_words * elf_file_word_size(file);
	for (uint64_t i = 0; i < buckets && !table.failed; i++) {
		uint64_t first = scan_fixed(&table, 4);

		last = MAX(last, first);
	}
	if (last < unhashed)
		return unhashed;
	table.at += (last - unhashed) * 4;
	while (!(scan_fixed(&table, 4) & 1) && !table.failed)
		last++;
	return last + 1;
}

static uint64_t count_symbols(const struct elf_file *file, const struct dynamic_tags *tags)
{
	if (!tags->values[DT_HASH])
		return tags->gnu_hash ? count_by_gnu_hash(file, tags->gnu_hash) : 0;
	struct byte_scanner chain_count =
		elf_file_scanner(file, elf_file_bytes_at(file, tags->values[DT_HASH] + 4));

	return scan_fixed(&chain_count, 4);
}

static Elf_Data *data_at(const struct elf_file *file, uint64_t address, uint64_t size,
			 Elf_Type type)
{
	struct bytes bytes = bytes_part(elf_file_bytes_at(file, address), 0, size);

	return address && bytes.size ? elf_getdata_rawchunk(file->elf, bytes.start - file->bytes,
							    bytes.size, type)
				     : NULL;
}

struct tacho_error *elf_read_dynamic(const struct elf_file *file, struct elf_dynamic *dynamic)
{
	struct dynamic_tags tags = file->has_code ? read_tags(file) : (struct dynamic_tags){0};
	const uint64_t *values = tags.values;
	size_t symbol_size = gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);

	errno = 0;
	*dynamic = (struct elf_dynamic){
		.symbols = data_at(file, values[DT_SYMTAB],
				   count_symbols(file, &tags) * symbol_size, ELF_T_SYM),
		.plt_relocations = data_at(file, values[DT_JMPREL], values[DT_PLTRELSZ],
					   values[DT_PLTREL] == DT_RELA ? ELF_T_RELA : ELF_T_REL),
		.relocations =
			values[DT_RELA]
				? data_at(file, values[DT_RELA], values[DT_RELASZ], ELF_T_RELA)
				: data_at(file, values[DT_REL], values[DT_RELSZ], ELF_T_REL),
		.names =
			bytes_part(elf_file_bytes_at(file, values[DT_STRTAB]), 0, values[DT_STRSZ]),
		.got = values[DT_PLTGOT]};
	TRY_ALLOC(errno != ENOMEM);
	return NULL;
}

bool elf_relocation_at(Elf_Data *data, size_t index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (!data || index > INT_MAX)
		return false;
	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, (int)index, relocation) != NULL;
	if (!gelf_getrel(data, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
	return true;
}
