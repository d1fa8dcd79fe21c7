#include "debuginfo/cfi_guard.h"

#include "base/text.h"

#include <dwarf.h>
#include <endian.h>

/* The one layout of .eh_frame_hdr that linkers write. Without an index it ends at the count. */
enum { TABLE_AT = 4, COUNT_AT = 8, PAIRS_AT = 12, PAIR_SIZE = 8 };
static const uint8_t with_index[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				     DW_EH_PE_datarel | DW_EH_PE_sdata4};
static const uint8_t without_index[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_omit,
					DW_EH_PE_omit};

static uint64_t signed_word(const struct eh_frame_guard *guard, const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return (uint64_t)(int32_t)(guard->table.ident[EI_DATA] == ELFDATA2MSB ? be32toh(word)
									      : le32toh(word));
}

static uint64_t function_at(const struct eh_frame_guard *guard, size_t i)
{
	return guard->index_address + signed_word(guard, guard->index + i * PAIR_SIZE);
}

static uint64_t entry_at(const struct eh_frame_guard *guard, size_t i)
{
	return guard->index_address + signed_word(guard, guard->index + i * PAIR_SIZE + 4) -
	       guard->table_address;
}

static bool read_header(struct eh_frame_guard *guard, const Elf_Data *header, uint64_t address)
{
	if (!header || !header->d_buf || header->d_size < COUNT_AT)
		return false;
	const uint8_t *bytes = header->d_buf;

	guard->count = 0;
	guard->index_address = address;
	guard->table_address = address + TABLE_AT + signed_word(guard, bytes + TABLE_AT);
	if (memcmp(bytes, without_index, sizeof(without_index)) == 0)
		return true;
	if (memcmp(bytes, with_index, sizeof(with_index)) != 0 || header->d_size < PAIRS_AT)
		return false;
	guard->index = bytes + PAIRS_AT;
	guard->count = (uint32_t)signed_word(guard, bytes + COUNT_AT);
	if (guard->count > (header->d_size - PAIRS_AT) / PAIR_SIZE)
		return false;
	/* Only in a sorted index does every way of searching it end at the same entry. */
	for (size_t i = 1; i < guard->count; i++)
		if (function_at(guard, i) < function_at(guard, i - 1))
			return false;
	return true;
}

static bool find_by_segment(const struct elf_file *file, struct eh_frame_guard *guard)
{
	GElf_Phdr segment = {0};

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(file->elf, i, &segment))
			return false;
	if (!read_header(guard,
			 elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
					      segment.p_filesz, ELF_T_BYTE),
			 segment.p_vaddr))
		return false;
	uint64_t offset = guard->table_address - segment.p_vaddr + segment.p_offset;

	if (offset < file->size)
		guard->table.data = elf_getdata_rawchunk(file->elf, (int64_t)offset,
							 file->size - offset, ELF_T_BYTE);
	return true;
}

/* Without a header, libdw reads the entries in turn. */
static void keep_or_hide_header(struct elf_section *header, uint64_t table_address,
				struct eh_frame_guard *guard)
{
	struct eh_frame_guard indexed = *guard;

	if (read_header(&indexed, elf_rawdata(header->handle, NULL), header->header.sh_addr) &&
	    indexed.table_address == table_address)
		*guard = indexed;
	else
		elf_section_hide(header);
}

/* As libdw does: the first such section with the last header before it, or else the segment. */
static bool find_table(const struct elf_file *file, struct eh_frame_guard *guard)
{
	struct elf_section table = {0};

	do {
		if (!elf_file_next_section(file, &table))
			return find_by_segment(file, guard);
	} while (!text_equal(table.name, ".eh_frame"));
	guard->table.data = elf_rawdata(table.handle, NULL);
	guard->table_address = table.header.sh_addr;
	for (struct elf_section section = {0};
	     elf_file_next_section(file, &section) && section.handle != table.handle;)
		if (text_equal(section.name, ".eh_frame_hdr"))
			keep_or_hide_header(&section, table.header.sh_addr, guard);
	return true;
}

struct eh_frame_guard eh_frame_guard_of(const struct elf_file *file)
{
	struct eh_frame_guard guard = {
		.table = {.ident = file->header.e_ident, .is_eh_frame = true}};

	guard.usable = find_table(file, &guard) && guard.table.data && guard.table.data->d_buf &&
		       (guard.count || cfi_table_is_modest(&guard.table));
	return guard;
}

uint64_t eh_frame_indexed_entry(const struct eh_frame_guard *guard, uint64_t address)
{
	size_t low = 0;

	for (size_t high = guard->count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		*(function_at(guard, middle) <= address ? &low : &high) = middle;
	}
	return entry_at(guard, low);
}

bool eh_frame_guard_allows(const struct eh_frame_guard *guard, uint64_t address)
{
	return guard->usable &&
	       (!guard->count ||
		cfi_entry_is_modest(&guard->table, eh_frame_indexed_entry(guard, address)));
}

bool debug_frame_is_modest(const struct elf_file *file)
{
	/* libdw takes the section under several names. */
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
		if (!strstr(section.name, "debug_frame"))
			continue;
		struct cfi_table table = {.ident = file->header.e_ident,
					  .data = elf_getdata(section.handle, NULL)};

		if (table.data && table.data->d_buf && !cfi_table_is_modest(&table))
			return false;
	}
	return true;
}
