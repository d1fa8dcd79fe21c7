#include "debuginfo/cfi.h"

#include "base/hash.h"
#include "base/intern.h"
#include "debuginfo/cfi_guard.h"
#include "debuginfo/dwarf.h"

struct cfi {
	const struct arch *arch;
	Dwarf_CFI *eh_frame;
	struct eh_frame_guard guard;
	Dwarf *debug_frame;
	struct interner distinct; /* of rows, of which most addresses share a few hundred */
	struct map by_address;    /* to ids there */
	range_index functions;    /* for an .eh_frame without an index */
	bool functions_listed;
};

#define NO_ROW UINT32_MAX

static void read_cfa_rule(Dwarf_Frame *frame, struct cfi_row *row)
{
	Dwarf_Op *ops;
	size_t count;

	row->cfa_register = CFI_REGISTERS;
	if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < CFI_REGISTERS && (int64_t)ops->number2 == (int32_t)ops->number2) {
		row->cfa_register = (uint8_t)ops->number;
		row->cfa_offset = (int32_t)ops->number2;
	}
}

static void read_register_rule(Dwarf_Frame *frame, int number, bool is_sp, struct cfi_row *row)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return;
	if (count == 0) {
		/* With no operations, NULL means "unchanged" and anything else "undefined". */
		row->is_outermost |= ops && number == row->return_register;
		return;
	}
	/* libdw spells out what every step does anyway: the caller's stack pointer is the CFA. */
	if (is_sp && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value)
		return;
	int64_t offset = count == 2 ? (int64_t)ops[1].number : 0;

	if (ops[0].atom == DW_OP_call_frame_cfa && offset == (int16_t)offset &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		row->saved |= UINT32_C(1) << number;
		row->saved_at[number] = (int16_t)offset;
	} else {
		row->computed |= UINT32_C(1) << number;
	}
}

/* Takes over the frame. */
static struct tacho_error *make_row(struct cfi *cfi, Dwarf_Frame *frame, uint32_t *id)
{
	AUTO_FREE Dwarf_Frame *owned = frame;
	int registers = cfi->arch->dwarf_count;
	struct cfi_row row;

	memset(&row, 0, sizeof(row));
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row.is_signal_frame);

	if (return_register < 0 || return_register >= registers)
		return NULL;
	row.return_register = (uint8_t)return_register;
	read_cfa_rule(frame, &row);
	for (int number = 0; number < registers; number++)
		read_register_rule(frame, number, number == cfi->arch->sp, &row);
	if (row.computed || row.cfa_register == CFI_REGISTERS)
		row.frame = frame;
	TRY(intern(&cfi->distinct, &row, sizeof(row), id));
	if (row.frame)
		owned = NULL;
	return NULL;
}

struct tacho_error *cfi_create(const struct elf_file *file, struct cfi **cfi)
{
	TRY_ALLOC(*cfi = calloc(1, sizeof(**cfi)));
	(*cfi)->arch = arch_of_machine(file->header.e_machine);
	if (file->has_code)
		TRY_LIBDW((*cfi)->guard = eh_frame_guard_of(file));
	if ((*cfi)->guard.usable)
		TRY_LIBDW((*cfi)->eh_frame = dwarf_getcfi_elf(file->elf));
	return NULL;
}

struct tacho_error *cfi_add_debug_frame(struct cfi *cfi, struct elf_file *file)
{
	map_free(&cfi->by_address);
	TRY(dwarf_open_file(file, &cfi->debug_frame));
	if (!debug_frame_is_modest(file))
		dwarf_end(TAKE(cfi->debug_frame));
	return NULL;
}

/* Leaves *id alone if the table, which may be NULL, has nothing for the address. */
static struct tacho_error *find_in_table(struct cfi *cfi, Dwarf_CFI *table, uint64_t address,
					 uint32_t *id)
{
	Dwarf_Frame *frame;

	return dwarf_cfi_addrframe(table, address, &frame) == 0 ? make_row(cfi, frame, id) : NULL;
}

struct tacho_error *cfi_find(struct cfi *cfi, uint64_t address, const struct cfi_row **row)
{
	const uint32_t *known = map_find(&cfi->by_address, address);
	uint32_t id = known ? *known : NO_ROW;

	if (!known) {
		if (eh_frame_guard_allows(&cfi->guard, address))
			TRY_LIBDW(TRY(find_in_table(cfi, cfi->eh_frame, address, &id)));
		if (id == NO_ROW)
			TRY_LIBDW(TRY(
				find_in_table(cfi, dwarf_getcfi(cfi->debug_frame), address, &id)));
		TRY(map_put(&cfi->by_address, address, id));
	}
	*row = id == NO_ROW ? NULL : interned_bytes(&cfi->distinct, id);
	return NULL;
}

static struct tacho_error *list_functions(struct cfi *cfi)
{
	struct cfi_extent extent = {0};
	struct tacho_error *error;

	cfi->functions_listed = true;
	do {
		extent = cfi_entry_extent(&cfi->guard.table, cfi->guard.table_address,
					  extent.next_entry);
		error = range_index_add(&cfi->functions, extent.start, extent.start + extent.size,
					0);
	} while (extent.next_entry && !error);
	range_index_finish(&cfi->functions);
	return error;
}

struct tacho_error *cfi_function_start(struct cfi *cfi, uint64_t address, uint64_t *start)
{
	const struct eh_frame_guard *guard = &cfi->guard;

	*start = 0;
	if (!guard->usable)
		return NULL;
	if (guard->count) {
		struct cfi_extent extent = cfi_entry_extent(&guard->table, guard->table_address,
							    eh_frame_indexed_entry(guard, address));

		*start = address - extent.start < extent.size ? extent.start : 0;
		return NULL;
	}
	if (!cfi->functions_listed)
		TRY(list_functions(cfi));
	const struct range *function = range_index_find(&cfi->functions, address);

	*start = function ? function->start : 0;
	return NULL;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	VEC_FOREACH(key, &cfi->distinct.keys)
		free(((const struct cfi_row *)key->bytes)->frame);
	interner_free(&cfi->distinct);
	map_free(&cfi->by_address);
	VEC_FREE(&cfi->functions);
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->debug_frame);
	free(cfi);
}
