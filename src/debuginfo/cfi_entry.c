#include "debuginfo/cfi_entry.h"

#include "base/packed.h"

#include <dwarf.h>
#include <string.h>

enum { REGISTER_LIMIT = 256, SAVED_STATES_LIMIT = 64, CIE_SIZE_LIMIT = 1024 };
enum { OPCODE_BITS = 0xc0, FORMAT_BITS = 0x0f, BASE_BITS = 0x70, CFA_AARCH64_SIGN_WITH_PC = 0x2c };

/* r: a register, n: a number, b: a block after its length, a: an address, a digit: that many bytes
 */
static const char *const operands_by_opcode[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[CFA_AARCH64_SIGN_WITH_PC] = "",
	[DW_CFA_GNU_window_save] = "",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

struct cfi_cursor {
	const uint8_t *next, *end;
	uint8_t address_size, address_encoding;
};

static bool skip(struct cfi_cursor *cursor, uint64_t size)
{
	if (size > (size_t)(cursor->end - cursor->next))
		return false;
	cursor->next += size;
	return true;
}

static bool read_byte(struct cfi_cursor *cursor, uint8_t *byte)
{
	if (cursor->next == cursor->end)
		return false;
	*byte = *cursor->next++;
	return true;
}

static bool read_number(struct cfi_cursor *cursor, uint64_t *number)
{
	size_t room = MIN((size_t)(cursor->end - cursor->next), (size_t)PACKED_NUMBER_LIMIT);

	for (size_t i = 0; i < room; i++)
		if (cursor->next[i] < 0x80) {
			cursor->next = unpack_number(cursor->next, number);
			return true;
		}
	return false;
}

/* The bytes that a pointer takes; 0 if they vary. */
static size_t encoded_size(uint8_t encoding, size_t address_size)
{
	switch (encoding & FORMAT_BITS & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		return address_size;
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static bool skip_encoded(struct cfi_cursor *cursor, uint8_t encoding)
{
	size_t size = encoded_size(encoding, cursor->address_size);
	uint64_t number;

	if ((encoding & BASE_BITS) >= DW_EH_PE_aligned)
		return false;
	if ((encoding & FORMAT_BITS & ~DW_EH_PE_signed) == DW_EH_PE_uleb128)
		return read_number(cursor, &number);
	return size && skip(cursor, size);
}

static bool skip_operands(struct cfi_cursor *cursor, const char *kinds)
{
	bool good = kinds != NULL;
	uint64_t number;

	for (; good && *kinds; kinds++)
		if (*kinds == 'a')
			good = skip_encoded(cursor, cursor->address_encoding);
		else if (*kinds <= '9')
			good = skip(cursor, (uint64_t)(*kinds - '0'));
		else
			good = read_number(cursor, &number) &&
			       (*kinds != 'r' || number < REGISTER_LIMIT) &&
			       (*kinds != 'b' || skip(cursor, number));
	return good;
}

static bool instructions_are_modest(struct cfi_cursor cursor)
{
	int saved_states = 0;

	for (uint8_t opcode; read_byte(&cursor, &opcode);) {
		const char *kinds = opcode < DW_CFA_advance_loc ? operands_by_opcode[opcode]
				    : (opcode & OPCODE_BITS) == DW_CFA_offset ? "n"
									      : "";

		saved_states += opcode == DW_CFA_remember_state;
		saved_states -= opcode == DW_CFA_restore_state && saved_states;
		if (saved_states > SAVED_STATES_LIMIT || !skip_operands(&cursor, kinds))
			return false;
	}
	return true;
}

/* From the augmentation, which is a letter for each thing that its data hold. */
static bool read_address_encoding(const Dwarf_CIE *cie, struct cfi_cursor *code)
{
	const char *letter = cie->augmentation;
	struct cfi_cursor data = {.address_size = code->address_size};
	uint8_t encoding;
	bool good = true;

	code->address_encoding = DW_EH_PE_absptr;
	if (*letter != 'z')
		return !*letter;
	data.next = cie->augmentation_data;
	data.end = data.next + cie->augmentation_data_size;
	while (good && *++letter)
		if (*letter == 'R')
			good = read_byte(&data, &code->address_encoding);
		else if (*letter == 'L')
			good = skip(&data, 1);
		else if (*letter == 'P')
			good = read_byte(&data, &encoding) && skip_encoded(&data, encoding);
		else
			good = strchr("SBG", *letter) != NULL;
	return good;
}

static int read_entry(const struct cfi_table *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	*next = offset;
	if (offset >= table->data->d_size)
		return 1;
	return dwarf_next_cfi(table->ident, table->data, table->is_eh_frame, offset, next, entry);
}

/* Leaves a cursor that knows how the FDE writes addresses. */
static bool read_common_entry(const struct cfi_table *table, const Dwarf_FDE *fde,
			      Dwarf_CFI_Entry *common, struct cfi_cursor *code)
{
	Dwarf_Off end;

	*code = (struct cfi_cursor){.address_size = table->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8};
	return read_entry(table, fde->CIE_pointer, &end, common) == 0 && dwarf_cfi_cie_p(common) &&
	       end - fde->CIE_pointer <= CIE_SIZE_LIMIT &&
	       read_address_encoding(&common->cie, code);
}

static bool fde_is_modest(const struct cfi_table *table, const Dwarf_FDE *fde)
{
	struct cfi_cursor code;
	Dwarf_CFI_Entry common;

	if (!read_common_entry(table, fde, &common, &code))
		return false;
	code.next = common.cie.initial_instructions;
	code.end = common.cie.initial_instructions_end;
	if (code.next > code.end || !instructions_are_modest(code))
		return false;
	code.next = fde->start;
	code.end = fde->end;
	/* An FDE starts with its address, its length and the data of the augmentation. */
	return code.next <= code.end &&
	       skip_operands(&code, *common.cie.augmentation ? "aab" : "aa") &&
	       instructions_are_modest(code);
}

bool cfi_entry_is_modest(const struct cfi_table *table, uint64_t offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	return read_entry(table, offset, &next, &entry) == 0 && !dwarf_cfi_cie_p(&entry) &&
	       fde_is_modest(table, &entry.fde);
}

bool cfi_table_is_modest(const struct cfi_table *table)
{
	Dwarf_CFI_Entry entry;

	/* Like libdw, this steps over an entry that cannot be read but has a length. */
	for (Dwarf_Off offset = 0, next;; offset = next) {
		int status = read_entry(table, offset, &next, &entry);

		if (status > 0 || next <= offset)
			return true;
		if (status == 0 && !dwarf_cfi_cie_p(&entry) && !fde_is_modest(table, &entry.fde))
			return false;
	}
}

struct cfi_extent cfi_entry_extent(const struct cfi_table *table, uint64_t table_address,
				   uint64_t offset)
{
	Dwarf_CFI_Entry entry, common;
	struct cfi_cursor code;
	Dwarf_Off next;
	int status = read_entry(table, offset, &next, &entry);
	struct cfi_extent extent = {.next_entry = status <= 0 && next > offset ? next : 0};

	if (status != 0 || dwarf_cfi_cie_p(&entry) ||
	    !read_common_entry(table, &entry.fde, &common, &code))
		return extent;
	struct byte_scanner fields = {
		.bytes = {.start = table->data->d_buf, .size = table->data->d_size},
		.at = (uint64_t)(entry.fde.start - (const uint8_t *)table->data->d_buf),
		.big_endian = table->ident[EI_DATA] == ELFDATA2MSB};
	uint64_t here = table_address + fields.at;
	size_t size = encoded_size(code.address_encoding, code.address_size);
	unsigned base = code.address_encoding & BASE_BITS;

	if (!size || (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel))
		return extent;
	extent.start = scan_fixed(&fields, size);
	if (base == DW_EH_PE_pcrel)
		extent.start = here + sign_extend(extent.start, 8 * (unsigned)size);
	extent.size = scan_fixed(&fields, size);
	return extent;
}
